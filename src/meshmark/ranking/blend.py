"""A last ranker with two weights a source, for networks that cost too much to be cross-fitted.

One weight is for all headings and one grows with a heading's frequency, since networks know the
common ones best. So few weights can be tuned on the validation articles, as a calibration is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.kernels import logit
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.calibration import logistic


@dataclass
class Blend(Stored):
    @dataclass(frozen=True)
    class Settings:
        pass

    columns: np.ndarray  # of the earlier ranker's log odds, then of each source's probability
    commonness: np.ndarray  # of each heading, around 0
    weights: np.ndarray  # and an offset

    @classmethod
    def fit(cls, table: Rows, labels: Rows, columns: Sequence[int], examples: np.ndarray) -> Self:
        """Fit weights to these columns of a table. `examples` counts each heading's articles."""
        commonness = ((np.log1p(examples) - 5) / 3).astype(np.float32)
        inputs = _inputs(table.values, np.array(columns), commonness[table.columns])
        return cls(np.array(columns), commonness, logistic(inputs, table.within(labels)))

    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        inputs = _inputs(features, self.columns, self.commonness[keys])
        weights, [offset] = np.split(self.weights, [inputs.shape[1]])
        return (inputs @ weights + offset).astype(np.float32)

    def remap(self, numbers: Renumbering) -> Self:
        return replace(self, commonness=numbers.values(self.commonness))


def _inputs(features: np.ndarray, columns: np.ndarray, commonness: np.ndarray) -> np.ndarray:
    probabilities = features[:, columns[1:]].clip(0.005, 0.995)
    odds = np.column_stack([features[:, columns[0]], logit(probabilities)])
    return np.column_stack([odds, odds * commonness[:, None], commonness])
