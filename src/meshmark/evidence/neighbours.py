"""The headings of the most similar training articles, by their words or by dense vectors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.kernels import strongest
from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import FromOneShard, TrainingSet, VocabularyChange
from meshmark.evidence.embedding import Embedding
from meshmark.evidence.support.pairs import extended, lookup
from meshmark.evidence.support.shortlist import NEIGHBOURS, Shortlist, poll
from meshmark.evidence.support.vectors import Vectors
from meshmark.text.analyzer import Batch

_VOTED = 400  # headings; more than an article's neighbours have
_PART = 64  # articles compared with all the training articles at once
_CONTRAST = 3  # cosines of dense vectors lie much closer together than those of TF-IDF


@dataclass
class Neighbours(FromOneShard):
    @dataclass(frozen=True)
    class Settings:
        top: int = 60  # headings proposed for an article

    columns = ("vote",)

    index: Shortlist
    top: int

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        return cls(Shortlist.fit(data, _VOTED), settings.top)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        return _with_votes(candidates, self.index.votes(batch), self.top)

    def remap(self, change: VocabularyChange) -> Self:
        labels, headings = change.numbers.columns(self.index.labels), len(change.numbers.new)
        return replace(self, index=replace(self.index, labels=labels, headings=headings))


@dataclass
class Dense(FromOneShard):
    """DeepMeSH's addition: neighbours and a classifier over a dense vector of the text."""

    @dataclass(frozen=True)
    class Settings(Embedding.Settings):
        top: int = 30

    columns = ("vote", *Embedding.columns)

    embedding: Embedding
    articles: Vectors  # of length 1
    labels: Rows
    top: int

    def __post_init__(self) -> None:
        self._articles = self.articles.take(slice(None))

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        embedding = Embedding.fit(replace(data, shard_count=1), settings)
        articles = Vectors.from_matrix(_directions(embedding, data.batch))
        return cls(embedding, articles, data.labels, settings.top)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        count, near = min(NEIGHBOURS, self.labels.height), []
        for part in np.split(_directions(self.embedding, batch), range(_PART, len(batch), _PART)):
            cosines = part @ self._articles.T
            best = np.argpartition(cosines, -count, axis=1)[:, -count:]
            values = np.take_along_axis(cosines, best, axis=1).clip(0).ravel() ** _CONTRAST
            near.append(Rows(np.arange(len(part) + 1) * count, best.ravel(), values))
        votes = poll(Rows.stack(near), self.labels, len(self.embedding.headings.steps), _VOTED)
        voted = _with_votes(candidates, votes, self.top)
        scores = self.embedding.score(batch, voted).values
        return voted._replace(values=np.hstack([voted.values, scores]))

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        return self.embedding.contributions(batch, headings)

    def remap(self, change: VocabularyChange) -> Self:
        labels = change.numbers.columns(self.labels)
        return replace(self, embedding=self.embedding.remap(change), labels=labels)


def _directions(embedding: Embedding, batch: Batch) -> np.ndarray:
    vectors = embedding.features.combine(batch.features)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _with_votes(candidates: Rows, votes: Rows, top: int) -> Rows:
    pairs = extended(candidates, votes.where(strongest(votes, top))) if top else candidates
    return pairs._replace(values=lookup(votes, pairs)[:, None])
