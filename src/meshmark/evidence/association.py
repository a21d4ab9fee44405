"""The headings that tend to be assigned when a word or a term occurs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet
from meshmark.evidence.cooccurrence import Cooccurrence
from meshmark.evidence.postings import Postings
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch

_FLOOR = 0.03


@dataclass
class Association(Streamed):
    @dataclass(frozen=True)
    class Settings:
        per_feature: int = 10
        smoothing: float = 4.0  # articles without the heading that every feature is assumed to have
        min_gain: float = 0.04  # of a heading's chance when the feature occurs
        top: int = 24

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(self.smoothing, self.min_gain, self.per_feature)

    columns = ("score", "lead")

    postings: Postings
    top: int

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        vectors = data.batch.features
        # An article speaks for a feature as far as the feature matters in it.
        salience = 8 * vectors.values * np.sqrt(data.weights)[vectors.owners()]
        index = vectors._replace(values=salience.astype(np.float32)).transposed(data.analyzer.width)
        usual = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        return settings.pairs().learn(memory, index, data.labels, usual)

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        gains = settings.pairs().gains(*memories)
        return cls(Postings.of(gains, np.zeros(len(data.vocabulary))), settings.top)

    def moved(self, change: Change) -> Self:
        return replace(self, postings=self.postings.moved(change.numbers, 0))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        scored = self.postings.score(batch.features, candidates, self.top, _FLOOR)
        np.sqrt(scored.values[:, 0], out=scored.values[:, 0])
        return scored

    def reasons(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        return self.postings.contributions(batch.features, headings)
