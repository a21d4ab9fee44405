"""Platt scaling on the validation articles, which may come from other fields than training's."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh.renumbering import Renumbering
from meshmark.text.analyzer import SHAPES, WHOLE

_MIN_ARTICLES = 200
_MIN_SUPPORT = 5.0  # the variance of a heading's expected uses
_RIDGE = 20.0  # a few validation articles should barely move the ranker's own probabilities


def examples_for(kind: int, kinds: np.ndarray) -> np.ndarray:
    """Return which validation articles stand for a kind of `Batch.kinds`.

    If it has too few, they are those of its shape in either era, or else all.
    """
    own, alike = kinds == kind, kinds % SHAPES == kind % SHAPES
    return own if own.sum() >= _MIN_ARTICLES else alike if alike.any() else np.ones_like(own)


@dataclass
class Calibration(Stored):
    slopes: np.ndarray  # for each of `Batch.kinds`
    offsets: np.ndarray
    # Headings by eras, since practices differ too: one gives Middle Aged more readily than another.
    heading_offsets: np.ndarray

    @classmethod
    def fit(cls, logits: Rows, kinds: np.ndarray, labels: Rows, headings: int) -> Self:
        is_true, row_of = logits.within(labels), logits.row_indices()
        samples = [examples_for(kind, kinds)[row_of] for kind in range(2 * SHAPES)]

        def platt(heading_offsets: np.ndarray) -> Any:
            scores = logits.values + heading_offsets[logits.columns, kinds[row_of] // SHAPES]
            fitted = [logistic(scores[sample, None], is_true[sample]) for sample in samples]
            slopes, offsets = np.array(fitted, np.float32).T.copy()
            return cls(slopes, offsets, heading_offsets)

        heading_offsets = np.zeros((headings, 2), np.float32)
        probabilities = platt(heading_offsets).apply(logits, kinds).values
        for era in (0, 1):
            counted = samples[era * SHAPES + WHOLE]  # the other shapes repeat the same articles
            excess, support = (
                np.bincount(logits.columns, amounts * counted, headings)
                for amounts in (is_true - probabilities, probabilities * (1 - probabilities))
            )
            # One step of Newton's method, for the few headings that validation says enough about.
            steps = excess / (support + _RIDGE / 2)
            heading_offsets[:, era] = np.where(support > _MIN_SUPPORT, steps, 0)
        return platt(heading_offsets)

    def apply(self, logits: Rows, kinds: np.ndarray) -> Rows:
        kinds = kinds[logits.row_indices()]
        scores = logits.values + self.heading_offsets[logits.columns, kinds // SHAPES]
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
