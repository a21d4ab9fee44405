"""MetaLabeler's cut (Tang, Rajan and Narayanan): predict how many headings an article has."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Evidence, TrainingSet
from meshmark.kernels import sigmoid
from meshmark.settings import Positive
from meshmark.sparse import Rows
from meshmark.store import Stored
from meshmark.text.analyzer import Batch


@dataclass
class Count(Stored, Evidence):
    """Follows a stage that ranks. A candidate scores over 0.5 if its rank is within the count."""

    @dataclass(frozen=True)
    class Settings:
        ridge: Positive = 4.0

    columns = ("within the count",)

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

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        features, owners = batch.features, candidates.owners()
        amounts = features.values * self.weights[features.columns]
        counts = np.maximum(self.mean + np.bincount(features.owners(), amounts, len(batch)), 1)
        ranks = np.arange(len(owners)) - candidates.indptr[owners]
        chances = sigmoid((counts[owners] - ranks - 0.5) / 4).astype(np.float32)
        return candidates._replace(values=chances[:, None])

    def moved(self, change: Change) -> Self:
        return self
