"""Platt scaling on the validation articles, which may come from other fields than training's."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh.renumbering import Renumbering

_MIN_SUPPORT = 5.0  # the variance of a heading's expected uses
_RIDGE = 20.0  # a few validation articles should barely move the ranker's own probabilities


@dataclass
class Calibration(Stored):
    slopes: np.ndarray  # for articles with an abstract, and for titles alone
    offsets: np.ndarray
    # For each heading, since practices differ too: one corpus gives Middle Aged more readily than
    # another.
    heading_offsets: np.ndarray

    @classmethod
    def fit(cls, logits: Rows, title_only: np.ndarray, labels: Rows, headings: int) -> Self:
        is_true, kinds = logits.within(labels), title_only[logits.row_indices()]

        def platt(heading_offsets: np.ndarray) -> Any:
            scores = logits.values + heading_offsets[logits.columns]
            fitted = [logistic(scores[kinds == k, None], is_true[kinds == k]) for k in (0, 1)]
            slopes, offsets = np.array(fitted, np.float32).T.copy()
            return cls(slopes, offsets, heading_offsets)

        probabilities = platt(np.zeros(headings, np.float32)).apply(logits, title_only).values
        counted = kinds == kinds.min(initial=1)  # titles alone repeat the same articles
        excess, support = (
            np.bincount(logits.columns, amounts * counted, headings)
            for amounts in (is_true - probabilities, probabilities * (1 - probabilities))
        )
        # One step of Newton's method, for the few headings that validation says enough about.
        heading_offsets = np.where(support > _MIN_SUPPORT, excess / (support + _RIDGE / 2), 0)
        return platt(heading_offsets.astype(np.float32))

    def apply(self, logits: Rows, title_only: np.ndarray) -> Rows:
        kinds = title_only[logits.row_indices()]
        scores = logits.values + self.heading_offsets[logits.columns]
        return logits._replace(values=sigmoid(scores * self.slopes[kinds] + self.offsets[kinds]))

    def remap(self, numbers: Renumbering) -> Self:
        return replace(self, heading_offsets=numbers.values(self.heading_offsets, 0))


def logistic(
    inputs: np.ndarray, is_true: np.ndarray, weights: np.ndarray | float = 1
) -> np.ndarray:
    """A weight for each column and then an offset, drawn towards the first column as it is."""
    from scipy.optimize import minimize

    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    unchanged = np.eye(inputs.shape[1])[0]

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        scores, change = inputs @ guess, guess - unchanged
        value = (weights * (np.logaddexp(0, scores) - is_true * scores)).sum()
        gradient = weights * (sigmoid(scores) - is_true) @ inputs
        return value + _RIDGE * change @ change / 2, gradient + _RIDGE * change

    bounds = [(0.1, None)] + [(None, None)] * (len(unchanged) - 1)
    return minimize(loss, unchanged, jac=True, bounds=bounds).x
