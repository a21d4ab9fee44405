"""Indexing as link prediction between article and heading nodes (Mustafa and others)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import Evidence, TrainingSet
from meshmark.evidence.support.pairs import proposals
from meshmark.evidence.support.shortlist import Shortlist
from meshmark.neural import checkpoints, diagnostics
from meshmark.neural.link_prediction import LinkPrediction
from meshmark.neural.loop import Trainer
from meshmark.neural.record import Record
from meshmark.neural.sage import NEIGHBOUR_HEADINGS, Articles, GraphNetwork
from meshmark.neural.sentences import SentenceEncoder, article_texts, heading_texts
from meshmark.neural.settings import GraphSettings
from meshmark.text.analyzer import Batch

_PART = 256  # articles scored against every heading at once
_LENGTH = 3.0  # of a node's first state, on average


class Scaling(NamedTuple):
    """Centres and stretches sentence vectors, whose spread differs widely between encoders."""

    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Scaling":
        spread = np.sqrt(vectors.var(axis=0).sum())
        return cls(vectors.mean(axis=0), np.array(_LENGTH / max(spread, 1e-6), np.float32))

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) * self.factor


@dataclass
class Nodes:
    """What is slow to work out before training. Several networks can be trained on the same."""

    encoder: SentenceEncoder
    headings: np.ndarray
    articles: np.ndarray
    shortlist: Shortlist | None
    lists: Rows | None  # of the training articles

    @classmethod
    def from_training_set(cls, data: TrainingSet, settings: GraphSettings) -> Self:
        encoder = SentenceEncoder(settings.encoder, settings.max_tokens, settings.pooling)
        headings, articles = (
            encoder.encode_all(texts, f"Encoding {what}", settings.cache, data.progress)
            for what, texts in (
                ("scope notes", heading_texts(data.vocabulary)),
                ("articles", article_texts(data.batch.articles)),
            )
        )
        if not settings.needs_shortlist:
            return cls(encoder, headings, articles, None, None)
        shortlist = Shortlist.fit(data, NEIGHBOUR_HEADINGS)
        return cls(
            encoder, headings, articles, shortlist, shortlist.candidates(data.batch, training=True)
        )


@dataclass
class Graph(Evidence):
    """An unseen article only receives messages, so the headings' states are worked out once."""

    Settings = GraphSettings
    columns = ("graph",)

    settings: GraphSettings
    encoder: SentenceEncoder
    scaling: Scaling  # of articles
    shortlist: Shortlist | None
    network: GraphNetwork
    headings: list[Tensor]  # states before the first layer and after each
    prior: Tensor
    record: Record = field(default_factory=Record)

    @classmethod
    def fit(cls, data: TrainingSet, settings: GraphSettings) -> Self:
        trainer = Trainer(data, settings)
        return cls.fit_to(Nodes.from_training_set(data, settings), trainer, settings)

    @classmethod
    def fit_to(cls, nodes: Nodes, trainer: Trainer, settings: GraphSettings) -> Self:
        data = trainer.data
        scaling = Scaling.fit(nodes.articles)

        def link(shard: TrainingSet | None) -> Articles:
            vectors, lists = nodes.articles, nodes.lists
            if shard:
                texts = article_texts(shard.batch.articles)
                vectors = nodes.encoder.encode_all(texts, "Encoding", settings.cache, data.progress)
                lists = nodes.shortlist.candidates(shard.batch) if nodes.shortlist else None
            return Articles.link(scaling.apply(vectors), lists, settings)

        headings = Scaling.fit(nodes.headings).apply(nodes.headings)
        objective = LinkPrediction(data, link, headings, settings)
        trainer.train("graph network", objective)
        trainer.finish()
        record = Record(trainer.curves)
        diagnostics.of_training(record, objective)
        shortlist = nodes.shortlist if settings.needs_shortlist else None
        parts = (nodes.encoder, scaling, shortlist, objective.network)
        graph = cls(settings, *parts, *objective.borrow(), record)
        if data.valid:
            batch, labels = data.valid
            step = "Encoding validation articles"
            texts = article_texts(batch.articles)
            vectors = nodes.encoder.encode_all(texts, step, settings.cache, data.progress)
            diagnostics.of_validation(record, graph._probabilities(batch, vectors), labels)
        return graph

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        vectors = self.encoder.encode(article_texts(batch.articles))
        return self.score_encoded(batch, vectors, candidates)

    def score_encoded(self, batch: Batch, vectors: np.ndarray, candidates: Rows) -> Rows:
        parts = self._probabilities(batch, vectors)
        return Rows.stack(
            [proposals(probabilities, candidates.take(rows)) for rows, probabilities in parts]
        )

    @torch.inference_mode()
    def _probabilities(
        self, batch: Batch, vectors: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some of the articles at a time, with the probability of every heading."""
        lists = self.shortlist.candidates(batch) if self.shortlist else None
        everyone = Articles.link(self.scaling.apply(vectors), lists, self.settings)
        for rows in np.split(np.arange(len(batch)), range(_PART, len(batch), _PART)):
            articles = everyone.take(rows)
            states = self.network.embed(articles, self.headings)
            logits = self.network.decode(states, self.headings[-1], self.prior, articles.shortlist)
            yield rows, logits.sigmoid().cpu().numpy()

    def save(self, folder: Path) -> None:
        self.encoder.transformer.save(folder / "encoder")
        if self.shortlist:
            self.shortlist.save(folder)
        checkpoints.save_tensors(folder / "network.safetensors", self.network.state_dict())
        nodes = {str(depth): states for depth, states in enumerate(self.headings)}
        scaling = {name: torch.tensor(part) for name, part in self.scaling._asdict().items()}
        tensors = nodes | scaling | {"prior": self.prior}
        checkpoints.save_tensors(folder / "nodes.safetensors", tensors)
        self.record.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: GraphSettings) -> Self:
        encoder = SentenceEncoder(folder / "encoder", settings.max_tokens, settings.pooling)
        shortlist = Shortlist.load(folder) if settings.needs_shortlist else None
        network = GraphNetwork(encoder.transformer.width, settings).to(encoder.device).eval()
        checkpoints.load_weights(network, checkpoints.load_tensors(folder / "network.safetensors"))
        nodes = checkpoints.load_tensors(folder / "nodes.safetensors")
        headings = [nodes[str(depth)].to(encoder.device) for depth in range(len(network.sizes))]
        scaling = Scaling(*(nodes[name].numpy() for name in Scaling._fields))
        prior = nodes["prior"].to(encoder.device)
        return cls(settings, encoder, scaling, shortlist, network, headings, prior)
