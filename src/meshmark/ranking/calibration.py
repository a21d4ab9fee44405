"""Platt scaling on the validation articles, which may come from other fields than training's."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from meshmark.kernels import sigmoid
from meshmark.mesh.renumbering import Renumbering
from meshmark.sparse import Rows
from meshmark.store import Stored

_MIN_SUPPORT = 5.0  # the variance of a heading's expected uses
_RIDGE = 20.0  # a few validation articles should barely move the ranker's own probabilities


@dataclass
class Calibration(Stored):
    slopes: np.ndarray  # for articles with an abstract, and for titles alone
    offsets: np.ndarray
    # For each heading, since habits differ too: one corpus gives Middle Aged more readily than
    # another. Models of format 1 have none.
    shifts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def fit(cls, logits: Rows, title_only: np.ndarray, labels: Rows, headings: int) -> Self:
        right, kinds = logits.within(labels), title_only[logits.owners()]

        def platt(shifts: np.ndarray) -> Any:
            scores = logits.values + shifts[logits.columns]
            fitted = [logistic(scores[kinds == k, None], right[kinds == k]) for k in (0, 1)]
            slopes, offsets = np.array(fitted, np.float32).T.copy()
            return cls(slopes, offsets, shifts)

        chances = platt(np.zeros(headings, np.float32)).apply(logits, title_only).values
        counted = kinds == kinds.min(initial=1)  # titles alone repeat the same articles
        excess, support = (
            np.bincount(logits.columns, amounts * counted, headings)
            for amounts in (right - chances, chances * (1 - chances))
        )
        # One step of Newton's method, for the few headings that validation says enough about.
        shifts = np.where(support > _MIN_SUPPORT, excess / (support + _RIDGE / 2), 0)
        return platt(shifts.astype(np.float32))

    def apply(self, logits: Rows, title_only: np.ndarray) -> Rows:
        kinds = title_only[logits.owners()]
        scores = logits.values + (self.shifts[logits.columns] if len(self.shifts) else 0)
        return logits._replace(values=sigmoid(scores * self.slopes[kinds] + self.offsets[kinds]))

    def moved(self, numbers: Renumbering) -> Self:
        return replace(self, shifts=numbers.values(self.shifts, 0)) if len(self.shifts) else self


def logistic(inputs: np.ndarray, right: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
    """A weight for each column and then an offset, drawn towards the first column as it is."""
    from scipy.optimize import minimize

    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    unchanged = np.eye(inputs.shape[1])[0]

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        scores, change = inputs @ guess, guess - unchanged
        value = (weights * (np.logaddexp(0, scores) - right * scores)).sum()
        slope = weights * (sigmoid(scores) - right) @ inputs
        return value + _RIDGE * change @ change / 2, slope + _RIDGE * change

    bounds = [(0.1, None)] + [(None, None)] * (len(unchanged) - 1)
    return minimize(loss, unchanged, jac=True, bounds=bounds).x
