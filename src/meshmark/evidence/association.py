"""The headings that tend to be assigned when a word or a term occurs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows, by_name, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange
from meshmark.evidence.support.cooccurrence import Cooccurrence
from meshmark.evidence.support.postings import COLUMNS, Postings
from meshmark.text.analyzer import Batch

_FLOOR = 0.03


@dataclass
class Association(Incremental):
    @dataclass(frozen=True)
    class Settings:
        per_feature: int = 10
        smoothing: float = 4.0  # articles without the heading that every feature is assumed to have
        min_gain: float = 0.04  # of a heading's probability when the feature occurs
        top: int = 24

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(self.smoothing, self.min_gain, self.per_feature)

    columns = names_of(COLUMNS)

    postings: Postings
    top: int

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        vectors = data.batch.features
        # An article speaks for a feature as far as the feature matters in it.
        salience = 8 * vectors.values * np.sqrt(data.weights)[vectors.row_indices()]
        index = vectors._replace(values=salience.astype(np.float32)).transposed(data.analyzer.width)
        usual = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        return settings.pairs().partial_fit(state, index, data.labels, usual)

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        gains = settings.pairs().gains(*states)
        return cls(Postings.from_weights(gains, np.zeros(len(data.vocabulary))), settings.top)

    def remap(self, change: VocabularyChange) -> Self:
        return replace(self, postings=self.postings.remap(change.numbers, 0))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        scored = self.postings.score(batch.features, candidates, self.top, _FLOOR)
        scores = by_name(scored.values, COLUMNS)["score"]
        np.sqrt(scores, out=scores)
        return scored

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray:
        return self.postings.contributions(batch.features, headings)
