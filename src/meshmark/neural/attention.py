"""What the attention networks share: all but the way in which they read a text."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.evidence.base import Evidence, TrainingSet
from meshmark.evidence.support.pairs import extended, lookup, proposals, repeated
from meshmark.evidence.support.shortlist import HINTS, Shortlist, hints
from meshmark.neural import checkpoints, losses
from meshmark.neural.heads import Head, make_head
from meshmark.neural.loop import Objective
from meshmark.neural.record import Record
from meshmark.neural.settings import AttentionSettings
from meshmark.neural.tensors import best_device, padded
from meshmark.text.analyzer import Batch

_ARTICLES = 16  # scored at once
_POOL = 16  # batches whose articles are sorted by length together, to save on padding


class Tokenizer(Protocol):
    def tokenize(self, articles: Sequence[Article]) -> Rows: ...

    def save(self, folder: Path) -> None: ...


class Network(nn.Module):
    """A reader, from tokens to their states, under attention for some of the headings."""

    def __init__(self, reader: nn.Module, head: Head, headings: np.ndarray) -> None:
        super().__init__()
        self.reader, self.head, self.headings = reader, head, headings

    def forward(self, tokens: Rows, pairs: Rows, lists: Rows | None) -> Tensor:
        """The logit of each pair. Their headings must be among this network's."""
        device = self.head.prior.device
        ids, mask = padded(tokens, device)
        states = self.reader(ids, mask)
        own = pairs._replace(columns=np.searchsorted(self.headings, pairs.columns))
        headings, real = padded(own, device)
        known = torch.zeros(*headings.shape, HINTS, device=device)
        if lists is not None and getattr(self.head, "hints", False):
            known[real] = torch.from_numpy(hints(lookup(lists, pairs))).to(device)
        return self.head(states, mask, headings, known)[real]

    def own(self, pairs: Rows) -> np.ndarray:
        return np.isin(pairs.columns, self.headings)


@dataclass
class PreparedShard:
    """A shard of the training articles, ready for any network of a model."""

    tokenizer: Tokenizer
    shortlist: Shortlist | None
    counts: np.ndarray  # of each heading; these three come from the first shard
    data: TrainingSet
    tokens: Rows
    first: bool = True

    @classmethod
    def from_training_set(
        cls,
        data: TrainingSet,
        tokenizer: Tokenizer,
        settings: AttentionSettings,
        tokens: Rows | None = None,
    ) -> "PreparedShard":
        shortlist = Shortlist.fit(data, settings.shortlist) if settings.shortlist else None
        counts = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        return cls(
            tokenizer, shortlist, counts, data, tokens or tokenizer.tokenize(data.batch.articles)
        )

    def for_later_shard(self, data: TrainingSet) -> "PreparedShard":
        tokens = self.tokenizer.tokenize(data.batch.articles)
        return replace(self, data=data, tokens=tokens, first=False)

    @cached_property
    def lists(self) -> Rows | None:
        return self.shortlist.candidates(self.data.batch, self.first) if self.shortlist else None

    def prior(self) -> Tensor:
        """Smoothed, or a count of one would give away the article that has the heading."""
        return torch.from_numpy(np.log1p(self.counts / 10) / 2).float()


def _drawn(articles: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many articles as given, more often the heavier ones. Equal weights give each once."""
    articles = rng.permutation(articles)
    # Full weights would repeat a few articles until the network knew them by heart.
    ends = np.cumsum(np.sqrt(weights[articles], dtype=np.float64))
    places = (np.arange(len(articles)) + 0.5) * ends[-1] / len(articles)
    return rng.permutation(articles[np.searchsorted(ends, places)])


class Classification(Objective):
    """Trains a network on the articles that have at least one of its headings."""

    def __init__(self, network: Network, shard: PreparedShard, settings: AttentionSettings) -> None:
        super().__init__()
        self.network, self.first, self.settings = network, shard, settings
        self._use(shard)
        self.weights = np.ones(len(shard.counts), np.float32)
        if settings.loss == "weighted":
            self.weights /= np.maximum(shard.counts, 1)
            self.weights /= self.weights[network.headings].mean()

    def turn_to(self, data: TrainingSet | None) -> None:
        # A small shard may have no article for the network of the rarest headings.
        useful = data is not None and self.network.own(data.labels).any()
        self._use(self.first.for_later_shard(data) if data and useful else self.first)

    def _use(self, shard: PreparedShard) -> None:
        self.shard = shard
        self.labels = shard.data.labels.where(self.network.own(shard.data.labels))
        self.articles = np.flatnonzero(np.diff(self.labels.indptr))

    def batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        size, lengths = self.settings.batch_size, np.diff(self.shard.tokens.indptr)
        articles = _drawn(self.articles, self.shard.data.weights, rng)
        pools = np.arange(len(articles)) // (size * _POOL)
        articles = articles[np.lexsort((lengths[articles], pools))]
        batches = np.split(articles, range(size, len(articles), size))
        return [batches[i] for i in rng.permutation(len(batches))]

    def forward(self, articles: np.ndarray, epoch: int, rng: np.random.Generator) -> Tensor:
        labels, headings = self.labels.take(articles), self.network.headings
        lists = self.shard.lists and self.shard.lists.take(articles)
        stands_for = 1.0
        if lists is not None:
            pairs = lists.where(self.network.own(lists))
        elif self.settings.negatives:
            drawn = rng.permutation(headings)[: self.settings.negatives]
            pairs = extended(labels, repeated(drawn, len(articles)))
            stands_for = len(headings) / len(drawn)
        else:
            pairs = repeated(headings, len(articles))
        logits = self.network(self.shard.tokens.take(articles), pairs, lists)
        truth = torch.from_numpy(pairs.within(labels)).to(logits)
        weights = torch.from_numpy(self.weights[pairs.columns]).to(logits.device)
        weights = weights * (truth + (1 - truth) * stands_for)
        if self.settings.loss == "dice":
            return losses.soft_dice(logits, truth, weights)
        return losses.cross_entropy(logits, truth) @ weights / len(articles)

    def parameter_groups(self) -> list[dict[str, Any]]:
        rate = self.settings.head_learning_rate or self.settings.learning_rate
        return [
            {"params": list(self.network.reader.parameters())},
            {"params": list(self.network.head.parameters()), "lr": rate},
        ]


@dataclass
class Attention(Evidence):
    """Networks that each score their own headings."""

    columns = ("attention",)

    tokenizer: Tokenizer
    networks: list[Network]
    shortlist: Shortlist | None
    headings: int
    propose: bool
    record: Record = field(default_factory=Record)

    @classmethod
    def from_networks(
        cls,
        shard: PreparedShard,
        networks: list[Network],
        settings: AttentionSettings,
        record: Record,
    ) -> Self:
        shortlist = shard.shortlist if _keeps_shortlist(settings) else None
        headings = len(shard.counts)
        return cls(shard.tokenizer, networks, shortlist, headings, settings.propose, record)

    @classmethod
    @abstractmethod
    def _load_readers(
        cls, folder: Path, settings: Any, count: int
    ) -> tuple[Tokenizer, list[nn.Module]]:
        """The tokenizer, and readers of the right shape for the saved weights."""

    @torch.inference_mode()
    def score(self, batch: Batch, candidates: Rows) -> Rows:
        tokens = self.tokenizer.tokenize(batch.articles)
        lists = self.shortlist.candidates(batch) if self.shortlist else None
        order = np.argsort(np.diff(tokens.indptr), kind="stable")
        parts = []
        for rows in np.split(order, range(_ARTICLES, len(order), _ARTICLES)):
            given, listed = candidates.take(rows), lists and lists.take(rows)
            if not self.propose:
                pairs = given
            elif listed is None:
                pairs = repeated(np.arange(self.headings), len(rows))
            else:
                pairs = extended(given, listed)
            probabilities = np.zeros((len(rows), self.headings), np.float32)
            for network in self.networks:
                own = pairs.where(network.own(pairs))
                if len(own.columns):
                    logits = network(tokens.take(rows), own, listed)
                    probabilities[own.row_indices(), own.columns] = logits.sigmoid().cpu().numpy()
            parts.append(proposals(probabilities, given))
        return Rows.stack(parts).take(np.argsort(order))

    def save(self, folder: Path) -> None:
        self.tokenizer.save(folder)
        if self.shortlist:
            self.shortlist.save(folder)
        owners = torch.full((self.headings,), -1)
        for number, network in enumerate(self.networks):
            owners[network.headings] = number
            weights = self._weights(network).state_dict()
            checkpoints.save_tensors(folder / f"network-{number}.safetensors", weights)
        checkpoints.save_tensors(folder / "headings.safetensors", {"network": owners})
        self.record.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: AttentionSettings) -> Self:
        owners = checkpoints.load_tensors(folder / "headings.safetensors")["network"].numpy()
        tokenizer, readers = cls._load_readers(folder, settings, int(owners.max()) + 1)
        networks = []
        for number, reader in enumerate(readers):
            weights = checkpoints.load_tensors(folder / f"network-{number}.safetensors")
            saved = {name.removeprefix("head."): value for name, value in weights.items()}
            width: int = reader.width  # type: ignore[assignment]
            head = make_head(saved["vectors.weight"], saved["prior"], width, settings)
            network = Network(reader, head, np.flatnonzero(owners == number))
            checkpoints.load_weights(cls._weights(network), weights)
            networks.append(network.to(best_device()).eval())
        shortlist = Shortlist.load(folder) if _keeps_shortlist(settings) else None
        return cls(tokenizer, networks, shortlist, len(owners), settings.propose)

    @staticmethod
    def _weights(network: Network) -> nn.Module:
        """The part of a network that its tokenizer does not save."""
        return network


def _keeps_shortlist(settings: AttentionSettings) -> bool:
    return bool(settings.shortlist) and (settings.propose or settings.hints)
