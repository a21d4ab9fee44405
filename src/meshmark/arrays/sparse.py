"""Sparse matrices as three flat arrays, which kernels take without SciPy being imported."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Rows(NamedTuple):
    """Row `i` has `values[indptr[i]:indptr[i + 1]]` in the same slice of `columns`."""

    indptr: np.ndarray  # int64
    columns: np.ndarray  # int32
    values: np.ndarray  # float32, one number or one vector an entry

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Rows":
        """A matrix with ones in the listed columns of each row."""
        columns = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls(offsets([len(row) for row in rows]), columns, np.ones(len(columns), np.float32))

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, columns: np.ndarray, values: np.ndarray) -> "Rows":
        return cls(offsets(lengths), columns, values)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Rows":
        m = matrix.tocsr()
        columns, values = np.asarray(m.indices, np.int32), np.asarray(m.data, np.float32)
        return cls(m.indptr.astype(np.int64), columns, values)

    @classmethod
    def stack(cls, parts: Sequence["Rows"]) -> "Rows":
        indptr, columns, values = zip(*parts, strict=True)
        lengths = np.concatenate([np.diff(part) for part in indptr])
        return cls.from_lengths(lengths, np.concatenate(columns), np.concatenate(values))

    @classmethod
    def empty(cls, height: int, room: int, width: int) -> "Rows":
        """Zeros for a kernel to fill, with `width` values an entry; `trimmed` cuts off the rest."""
        indptr = np.zeros(height + 1, np.int64)
        return cls(indptr, np.empty(room, np.int32), np.zeros((room, width), np.float32))

    def trimmed(self) -> "Rows":
        return Rows(self.indptr, self.columns[: self.indptr[-1]], self.values[: self.indptr[-1]])

    def transposed(self, width: int) -> "Rows":
        return Rows.from_scipy(self.to_scipy(width).T)

    def positions(self, other: "Rows") -> np.ndarray:
        """Where `other`, whose rows are sorted, has each of these entries, or -1."""
        own, others = ((rows.row_indices() << 32) | rows.columns for rows in (self, other))
        found = np.searchsorted(others, own)
        return np.where(np.append(others, -1)[found] == own, found, -1)

    def within(self, other: "Rows") -> np.ndarray:
        """Whether `other`, whose rows are sorted, has each entry too."""
        return self.positions(other) >= 0

    def dropout(self, rate: float, rng: np.random.Generator) -> "Rows":
        kept = self.where(rng.random(len(self.columns), np.float32) >= rate)
        return kept._replace(values=kept.values / (1 - rate))

    def to_scipy(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        # With two kinds of index, SciPy would copy both into the wider.
        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return csr_array((self.values, self.columns, indptr), shape=(self.height, width))

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    def row_indices(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(self.height), np.diff(self.indptr))

    def row(self, index: int) -> slice:
        return slice(self.indptr[index], self.indptr[index + 1])

    def take(self, rows: np.ndarray) -> "Rows":
        lengths = np.diff(self.indptr)[rows]
        indptr = offsets(lengths)
        entries = np.arange(indptr[-1]) + np.repeat(self.indptr[rows] - indptr[:-1], lengths)
        return Rows(indptr, self.columns[entries], self.values[entries])

    def where(self, keep: np.ndarray) -> "Rows":
        """Only the entries for which `keep` is true."""
        return Rows(offsets(keep)[self.indptr], self.columns[keep], self.values[keep])

    def largest(self, k: int) -> "Rows":
        """Only the `k` largest values of each row."""
        row_of = self.row_indices()
        ranks = np.empty(len(row_of), np.int64)
        ranks[np.lexsort((-self.values, row_of))] = np.arange(len(row_of)) - self.indptr[row_of]
        return self.where(ranks < k)


def named_columns(*names: str) -> np.dtype:
    """Return a type with these fields, through which a kernel reads a row of a table by name."""
    return np.dtype([(name, np.float32) for name in names])


def names_of(columns: np.dtype) -> tuple[str, ...]:
    return columns.names or ()


def by_name(table: np.ndarray, columns: np.dtype) -> np.ndarray:
    """Return a view of a table in which `view["name"]` is a column and `view[i]` a row."""
    return table.view(columns)[:, 0]


def offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts
