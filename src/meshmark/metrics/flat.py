"""Measures that take a heading to be right or wrong, with nothing between."""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and 0 where the whole is 0, as BioASQ's evaluator has it."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=np.asarray(whole) != 0)


def among(rows: Rows, other: Rows) -> np.ndarray:
    """`rows.within(other)`, for an `other` whose rows are in any order."""
    in_order = np.sort(other.row_indices() << 32 | other.columns).astype(np.int32)  # the low halves
    return rows.within(other._replace(columns=in_order))


class Counts(NamedTuple):
    """How many headings are right, assigned and true: for each article, each heading, or in all."""

    hits: np.ndarray
    assigned: np.ndarray
    true: np.ndarray

    @classmethod
    def by_article(cls, truth: Rows, assigned: Rows) -> "Counts":
        hits = assigned.where(among(assigned, truth))
        return cls(*(np.diff(rows.indptr) for rows in (hits, assigned, truth)))

    def total(self, weights: np.ndarray | None = None) -> "Counts":
        """The sums that micro-averages come from. A mask will do for weights."""
        return Counts(*(c.sum() if weights is None else (c * weights).sum() for c in self))

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.hits, self.assigned)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.hits, self.true)

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * self.hits, self.assigned + self.true)

    @property
    def jaccard(self) -> np.ndarray:
        return ratio(self.hits, self.assigned + self.true - self.hits)

    def measures(self, prefix: str) -> dict[str, np.ndarray]:
        return {f"{prefix}_{name}": getattr(self, name) for name in ("precision", "recall", "f1")}


def macro_averages(by_heading: Counts) -> dict[str, float]:
    """BioASQ's: precision over the headings ever assigned, recall and F1 over those ever true."""
    assigned, true = np.count_nonzero(by_heading.assigned), np.count_nonzero(by_heading.true)
    return {
        "macro_precision": by_heading.precision.sum() / max(assigned, 1),
        "macro_recall": by_heading.recall.sum() / max(true, 1),
        "macro_f1": by_heading.f1.sum() / max(true, 1),
    }
