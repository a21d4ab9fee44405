"""MetaLabeler's cut (Tang, Rajan and Narayanan): predict how many headings an article has."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.evidence.base import TrainingSet
from meshmark.jobs.settings import Positive
from meshmark.text.analyzer import Batch


@dataclass
class PredictedCount(Stored):
    @dataclass(frozen=True)
    class Settings:
        ridge: Positive = 4.0

    weights: np.ndarray
    mean: float

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        from scipy.sparse.linalg import lsqr

        sizes = np.diff(data.labels.indptr)
        mean = float(np.average(sizes, weights=data.weights))
        features = data.batch.features.to_scipy(data.analyzer.width)
        weights = lsqr(features, sizes - mean, damp=np.sqrt(settings.ridge), iter_lim=50)[0]
        return cls(weights.astype(np.float16), mean)

    def apply(self, batch: Batch, ranked: Rows) -> Rows:
        """Score each article's ranked headings: over 0.5 if the rank is within its count."""
        features, row_of = batch.features, ranked.row_indices()
        amounts = features.values * self.weights[features.columns]
        counts = np.maximum(self.mean + np.bincount(features.row_indices(), amounts, len(batch)), 1)
        ranks = np.arange(len(row_of)) - ranked.indptr[row_of]
        scores = sigmoid((counts[row_of] - ranks - 0.5) / 4)
        return ranked._replace(values=scores.astype(np.float32))
