"""Platt scaling on the validation articles, which may come from other fields than training's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.kernels import sigmoid
from meshmark.store import Stored

_RIDGE = 20.0  # a few validation articles should barely move the ranker's own probabilities


@dataclass
class Calibration(Stored):
    slopes: np.ndarray  # for articles with an abstract, and for titles alone
    offsets: np.ndarray

    @classmethod
    def fit(cls, logits: np.ndarray, title_only: np.ndarray, right: np.ndarray) -> Self:
        fitted = [logistic(logits[title_only == k, None], right[title_only == k]) for k in (0, 1)]
        return cls(*np.array(fitted, np.float32).T.copy())

    def apply(self, logits: np.ndarray, title_only: np.ndarray) -> np.ndarray:
        return sigmoid(logits * self.slopes[title_only] + self.offsets[title_only])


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
