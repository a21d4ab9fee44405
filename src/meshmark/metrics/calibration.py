"""Whether headings scored 0.8 are right eight times in ten."""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.metrics.flat import among, ratio

BINS = 10  # of equal width


class Calibration(NamedTuple):
    """Articles by bins of score: how many headings, the sum of their scores, how many are right."""

    headings: np.ndarray
    expected: np.ndarray
    hits: np.ndarray

    @classmethod
    def from_scores(cls, truth: Rows, scored: Rows) -> "Calibration | None":
        """None if there are no scores, or they cannot be probabilities."""
        scores = scored.values
        if not len(scores) or scores.min() < 0 or scores.max() > 1:
            return None
        cells = scored.row_indices() * BINS + np.minimum((scores * BINS).astype(int), BINS - 1)
        return cls(
            *(
                np.bincount(cells, amounts, scored.height * BINS).reshape(-1, BINS).astype(float)
                for amounts in (None, scores, among(scored, truth))
            )
        )

    def error(self, weights: np.ndarray) -> float:
        """Expected calibration error: the gap in each bin, weighted by the headings in it."""
        gaps = np.abs(weights @ self.hits - weights @ self.expected)
        return float(ratio(gaps.sum(), (weights @ self.headings).sum()))

    def reliability(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each bin in use: its mean score, the share that is right, and its headings."""
        headings, expected, hits = (cells.sum(axis=0) for cells in self)
        used = headings > 0
        return expected[used] / headings[used], hits[used] / headings[used], headings[used]
