"""Tables of learned vectors that sparse rows add up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, prefetch
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored

_LEVELS = 15
_GROUP = 64  # vectors fetched ahead


@dataclass
class Vectors(Stored):
    """A matrix as small integers, with what one step is worth in each row."""

    levels: np.ndarray
    steps: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> Self:
        steps = np.maximum(np.abs(matrix).max(axis=1) / _LEVELS, 1e-9).astype(np.float32)
        return cls(np.rint(matrix / steps[:, None]).astype(np.int8), steps)

    def take(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.levels[rows] * self.steps[rows, None]

    def combine(self, rows: Rows) -> np.ndarray:
        return combine(rows, self.levels, self.steps)


class Table:
    """Vectors being learned by Adagrad, with one step size a vector."""

    def __init__(self, vectors: np.ndarray, squares: np.ndarray | None = None) -> None:
        self.vectors = vectors
        self.squares = np.full(len(vectors), 1e-3, np.float32) if squares is None else squares
        self._ones = np.ones(len(vectors), np.float32)

    def combine(self, rows: Rows) -> np.ndarray:
        return combine(rows, self.vectors, self._ones)

    def update(self, rows: Rows, gradients: np.ndarray, rate: float) -> None:
        """Take a step, given the gradient of each row's sum."""
        _update(rows, gradients, self.vectors, self.squares, np.float32(rate))


@kernel
def combine(rows: Rows, table: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each row's weighted sum of vectors. Columns past the end of the table are passed over."""
    sums = np.zeros((len(rows.indptr) - 1, table.shape[1]), np.float32)
    parts, weights = np.empty(_GROUP + 3, U), np.empty(_GROUP + 3, np.float32)
    width = U(table.shape[1])
    for row in range(len(sums)):
        i, stop = U(rows.indptr[row]), U(rows.indptr[row + 1])
        while i < stop:
            count = U(0)
            while i < stop and count < _GROUP:
                part = min(U(rows.columns[i]), U(len(table) - 1))
                parts[count], weights[count] = part, rows.values[i] * steps[part]
                prefetch(table, part * width)
                prefetch(table, part * width + U(64))
                count += U(U(rows.columns[i]) == part)
                i += U(1)
            for k in range(count, count + U(3)):
                parts[k], weights[k] = 0, 0
            # Four at a time, so that the sum is read and written a quarter as often.
            for k in range(0, Signed(count), 4):
                a, b, c, e = parts[k], parts[k + 1], parts[k + 2], parts[k + 3]
                wa, wb, wc, we = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
                for d in range(width):
                    first = wa * table[a, d] + wb * table[b, d]
                    sums[row, d] += first + wc * table[c, d] + we * table[e, d]
    return sums


@kernel
def _update(
    rows: Rows, gradients: np.ndarray, table: np.ndarray, squares: np.ndarray, rate: np.float32
) -> None:
    # Sort the entries by vector, so that each is read and written once.
    ends = np.zeros(len(table) + 1, np.int32)
    for part in rows.columns:
        ends[part + 1] += 1
    for part in range(len(table)):
        ends[part + 1] += ends[part]
    owners, weights = (
        np.empty(len(rows.columns), np.uint32),
        np.empty(len(rows.columns), np.float32),
    )
    for row in range(len(gradients)):
        for i in range(U(rows.indptr[row]), U(rows.indptr[row + 1])):
            at = U(ends[U(rows.columns[i])])
            owners[at], weights[at] = row, rows.values[i]
            ends[U(rows.columns[i])] += 1
    total = np.zeros(table.shape[1], np.float32)
    start = 0
    for part in range(len(table)):
        if ends[part] == start:
            continue
        for i in range(U(start), U(ends[part])):
            row, weight = owners[i], weights[i]
            for d in range(len(total)):
                total[d] += weight * gradients[row, d]
        start = ends[part]
        size = np.float32(0)
        for d in range(len(total)):
            size += total[d] * total[d]
        squares[part] += size / len(total)
        step = rate / np.sqrt(squares[part])
        for d in range(len(total)):
            table[part, d] -= step * total[d]
            total[d] = 0
