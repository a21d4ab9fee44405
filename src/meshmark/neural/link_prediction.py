"""Training the graph network to tell an article's true headings from others."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import TrainingSet
from meshmark.neural import losses
from meshmark.neural.loop import Objective
from meshmark.neural.sage import Articles, GraphNetwork, averaging
from meshmark.neural.settings import GraphSettings
from meshmark.neural.tensors import full_precision

HARD = (0.6, 0.95)  # probabilities of the false links that count as hard negatives
_ROUNDS = 8  # in an epoch
_DECODER_RATE = 8
_DRAWN = 2048  # headings that stand for all those which a batch has no other reason to score


class Scored(NamedTuple):
    """A batch of articles against some of the headings."""

    articles: Tensor  # last states
    headings: Tensor
    logits: Tensor
    truth: Tensor  # the links to predict
    false: Tensor  # pairs with no link of any kind
    random: Tensor  # the columns of each article's random negatives
    weights: Tensor  # how many headings each column stands for


class LinkPrediction(Objective):
    """Mini-batches of articles, each with the headings that it needs.

    A frequent heading hears from most articles, so an exact step would cost a pass over the whole
    graph. Instead, what each heading hears is worked out at the start of a round and then held.
    Unless articles keep edges of their own, those about to be trained on are left out of that
    pass: a heading must not have heard from an article whose link to it is to be predicted.
    """

    prior: Tensor
    round: Tensor

    def __init__(
        self,
        data: TrainingSet,
        link: Callable[[TrainingSet | None], Articles],
        headings: np.ndarray,
        settings: GraphSettings,
    ) -> None:
        """`link` gives the nodes of a shard, or for None, of the first."""
        super().__init__()
        self.network = GraphNetwork(headings.shape[1], settings)
        self.settings, self.first, self.link = settings, data, link
        self.vectors = torch.from_numpy(headings)
        self.parents = Rows.from_lists(data.vocabulary.parents)
        self.kinds = ("labels", "parents") if settings.parent_edges else ("labels",)
        # Buffers, so that a checkpoint holds them.
        for depth, size in enumerate(self.network.sizes[:-1]):
            for kind in self.kinds:
                self.register_buffer(f"{kind}{depth}", torch.zeros(len(headings), size))
        self.register_buffer("prior", torch.zeros(len(headings)))
        self.register_buffer("round", torch.tensor(-1))
        self.turn_to(None)

    def turn_to(self, data: TrainingSet | None) -> None:
        """Each shard is a graph of its own, with the same headings."""
        self.articles, self.labels = self.link(data), (data or self.first).labels
        rng = np.random.default_rng(abs(self.first.seed))
        self.ranks = rng.permutation(self.labels.height)  # a random order of the articles
        self.supervised = self.labels
        if self.settings.own_edges:
            message = rng.random(len(self.labels.columns)) < self.settings.message_share
            self.supervised = self.labels.where(~message)
            self.articles = _with_labels(self.articles, self.labels.where(message))
        self.round.fill_(-1)

    def batches(self, rng: np.random.Generator) -> list[np.ndarray]:
        rounds = (np.flatnonzero(self.ranks % _ROUNDS == turn) for turn in range(_ROUNDS))
        return [
            batch
            for members in rounds
            if len(members)
            for batch in np.array_split(
                rng.permutation(members), -(-len(members) // self.settings.batch_size)
            )
        ]

    def forward(self, articles: np.ndarray, epoch: int, rng: np.random.Generator) -> Tensor:
        settings = self.settings
        self.begin_round(articles[0])
        scored = self.score(articles, rng)
        if settings.negatives == "all":
            each = self._loss(scored.logits, scored.truth.float()) * (scored.truth | scored.false)
            return each.sum(dim=0) @ scored.weights / len(articles)
        random = scored.random
        logits, real = scored.logits.gather(1, random), scored.false.gather(1, random)
        if settings.negatives != "random" and epoch >= settings.hard_after:
            plain = settings.negative_count // 3
            if settings.negatives == "hard":
                columns, hard = hard_negatives(scored, settings.negative_count - plain)
                others, real = (
                    scored.logits.gather(1, columns),
                    torch.cat([real[:, :plain], hard], 1),
                )
            else:
                # By linearity, the logit of a heading moved towards the article.
                itself = scored.articles.float().square().sum(dim=1, keepdim=True)
                others = settings.mixup * itself + (1 - settings.mixup) * logits[:, plain:]
            logits = torch.cat([logits[:, :plain], others], dim=1)
        true, false = scored.logits[scored.truth], logits[real]
        truth = torch.cat([torch.ones_like(true), torch.zeros_like(false)])
        return self._loss(torch.cat([true, false]), truth).sum() / len(articles)

    def parameter_groups(self) -> list[dict[str, Any]]:
        # With so few inputs, the decoder's weights have much further to go than the layers'.
        rate = _DECODER_RATE * self.settings.learning_rate
        return [
            {"params": list(self.network.layers.parameters())},
            {"params": list(self.network.of_edge.parameters()), "lr": rate},
        ]

    def begin_round(self, article: int) -> None:
        """Bring the headings' messages up to date, if this article opens another round."""
        turn = int(self.ranks[article] % _ROUNDS)
        if turn == self.round:
            return
        self.round.fill_(turn)
        if self.settings.own_edges:
            self._aggregate(self.articles, self.articles.edges["labels"])
        else:
            others = (self.ranks % _ROUNDS != turn)[self.labels.row_indices()]
            self._aggregate(self.articles, self.labels.where(others))

    @torch.no_grad()
    def borrow(self) -> tuple[list[Tensor], Tensor]:
        """The headings' states and prior in the graph that unseen articles are added to."""
        chosen = np.flatnonzero(self.ranks < (self.settings.borrowed or len(self.ranks)))
        articles, labels = self.articles.take(chosen), self.labels.take(chosen)
        self._aggregate(
            _with_labels(articles, labels) if self.settings.own_edges else articles, labels
        )
        self.round.fill_(-1)
        return self._headings(np.arange(len(self.vectors))), self.prior.clone()

    def score(self, which: np.ndarray, rng: np.random.Generator) -> Scored:
        total, device = len(self.vectors), self.prior.device
        articles, labels = self.articles.take(which), self.labels.take(which)
        random = rng.integers(total, size=(len(which), self.settings.negative_count))
        weights = np.zeros(total, np.float32)
        for rows in (labels, *articles.edges.values(), articles.shortlist or labels):
            weights[rows.columns] = 1
        if self.settings.negatives == "all":
            rest = np.flatnonzero(weights == 0)
            weights[rng.permutation(rest)[:_DRAWN]] = max(1, len(rest) / _DRAWN)
            random = rng.choice(np.flatnonzero(weights), random.shape)
        else:
            weights[random] = 1
        needed, places = np.flatnonzero(weights), np.cumsum(weights > 0) - 1
        articles, headings = articles.renumbered(places), self._headings(needed)
        states = self.network.embed(articles, headings)
        logits = self.network.decode(states, headings[-1], self.prior[needed], articles.shortlist)
        truth, linked = np.zeros((2, *logits.shape), bool)
        for marks, rows in ((truth, self.supervised.take(which)), (linked, labels)):
            marks[rows.row_indices(), places[rows.columns]] = True
        arrays = (truth, ~linked, places[random], weights[needed])
        return Scored(
            states, headings[-1], logits, *(torch.from_numpy(a).to(device) for a in arrays)
        )

    def _loss(self, logits: Tensor, truth: Tensor) -> Tensor:
        if self.settings.loss == "focal":
            return losses.focal(logits, truth, self.settings.focal_alpha, self.settings.focal_gamma)
        return losses.cross_entropy(logits, truth)

    def _headings(self, which: np.ndarray) -> list[Tensor]:
        """The states of some headings before the first layer and after each."""
        states = [self.vectors[which].to(self.prior.device)]
        for depth in range(len(self.network.layers)):
            states.append(self._advance(depth, states[-1], which))
        return states

    def _advance(self, depth: int, states: Tensor, which: np.ndarray) -> Tensor:
        # The held mean comes in as a heading's only sender.
        count = len(which)
        each = averaging(Rows(np.arange(count + 1), np.arange(count), np.ones(count)), states)
        messages = {kind: (self.get_buffer(f"{kind}{depth}")[which], each) for kind in self.kinds}
        return self.network.layers[depth](states, messages)

    @torch.no_grad()
    def _aggregate(self, articles: Articles, labels: Rows) -> None:
        """Pass messages over these articles and links, and keep each heading's mean message."""
        total, device = len(self.vectors), self.prior.device
        senders = Rows.from_scipy(labels.to_scipy(total).T)
        degrees, present = np.diff(senders.indptr), np.count_nonzero(np.diff(labels.indptr))
        self.prior.copy_(torch.from_numpy(np.log((degrees + 1) / (present - degrees + 1))))
        if self.settings.max_degree:
            draw = senders._replace(values=self.ranks[senders.columns])
            senders = draw.largest(self.settings.max_degree)
            senders = senders._replace(values=np.ones(len(senders.columns)))
        states, headings = articles.vectors.to(device), self.vectors.to(device)
        for depth, layer in enumerate(self.network.layers):
            sources = {
                "labels": (senders, states.float()),
                "parents": (self.parents, headings.float()),
            }
            for kind in self.kinds:
                with full_precision(states):
                    mean = torch.sparse.mm(averaging(*sources[kind]), sources[kind][1])
                self.get_buffer(f"{kind}{depth}").copy_(mean)
            if depth + 1 < len(self.network.layers):
                states = layer(states, articles.messages(headings))
                headings = self._advance(depth, headings, np.arange(total))


def hard_negatives(scored: Scored, count: int) -> tuple[Tensor, Tensor]:
    """The columns of up to `count` hard negatives an article, and which of them are real."""
    probabilities = scored.logits.detach().sigmoid()
    hard = scored.false & (probabilities >= HARD[0]) & (probabilities <= HARD[1])
    columns = (hard + torch.rand_like(probabilities)).topk(min(count, hard.shape[1])).indices
    return columns, hard.gather(1, columns)


def _with_labels(articles: Articles, labels: Rows) -> Articles:
    return articles._replace(edges=articles.edges | {"labels": labels})
