"""A last ranker with one weight a source, for networks that cost too much to be cross-fitted.

So few weights can be tuned on the validation articles, as a calibration is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.kernels import logit
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.calibration import logistic
from meshmark.sparse import Rows
from meshmark.store import Stored


@dataclass
class Blend(Stored):
    @dataclass(frozen=True)
    class Settings:
        pass

    columns: np.ndarray  # of the earlier ranker's log odds, then of each source's probability
    weights: np.ndarray  # and an offset

    @classmethod
    def fit(cls, table: Rows, labels: Rows, widths: Sequence[int]) -> Self:
        """`widths` gives the columns of each source in the stage."""
        columns = table.values.shape[1] - np.cumsum([*widths[::-1], 1])[::-1]
        return cls(columns, logistic(_inputs(table.values, columns), table.within(labels)))

    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        scores = _inputs(features, self.columns) @ self.weights[:-1] + self.weights[-1]
        return scores.astype(np.float32)

    def moved(self, numbers: Renumbering) -> Self:
        return self


def _inputs(features: np.ndarray, columns: np.ndarray) -> np.ndarray:
    chances = features[:, columns[1:]].clip(0.005, 0.995)
    return np.column_stack([features[:, columns[0]], logit(chances)])
