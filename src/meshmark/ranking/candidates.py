"""Gathering the evidence on candidates into one table, and keeping the best of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, bracket
from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import Evidence
from meshmark.text.analyzer import Batch


class Candidates(NamedTuple):
    """What a stage hands on: each article's headings, best first, and the features of each."""

    scored: Rows  # values are probabilities
    logits: np.ndarray  # the same as the ranker gave them; without a ranker, the scores again
    features: np.ndarray

    @classmethod
    def none(cls, articles: int) -> "Candidates":
        scored = Rows.from_lists([()] * articles)
        return cls(scored, scored.values, np.empty((0, 0), np.float32))


def gather(batch: Batch, earlier: Candidates, sources: Sequence[Evidence]) -> Rows:
    """Ask each source in turn. Values are the earlier stage's features and log odds, if there was
    one, and then each source's columns; these are zero for a heading that a later source added.
    """
    rows = earlier.scored
    parts = []
    if earlier.features.shape[1]:
        parts += [rows._replace(values=v) for v in (earlier.features, earlier.logits[:, None])]
    for source in sources:
        rows = source.score(batch, rows)
        parts.append(rows)
    table = np.zeros((len(rows.columns), sum(p.values.shape[1] for p in parts)), np.float32)
    column = 0
    for part in parts:
        _place(
            part.indptr, np.ascontiguousarray(part.values, np.float32), rows.indptr, table, column
        )
        column += part.values.shape[1]
    return rows._replace(values=table)


def best(rows: Rows, scores: np.ndarray, keep: int) -> tuple[np.ndarray, np.ndarray]:
    """New row bounds, and the entries with each row's `keep` highest scores, in falling order."""
    return _best(rows.indptr, np.ascontiguousarray(scores, np.float32), keep)


@kernel
def _place(
    indptr: np.ndarray, values: np.ndarray, starts: np.ndarray, table: np.ndarray, column: int
) -> None:
    for article in range(len(indptr) - 1):
        row = U(starts[article])
        for i in range(U(indptr[article]), U(indptr[article + 1])):
            for c in range(U(values.shape[1])):
                table[row, U(column) + c] = values[i, c]
            row += U(1)


@kernel
def _best(indptr: np.ndarray, scores: np.ndarray, keep: int) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.zeros(len(indptr), np.int64)
    entries = np.empty(len(scores), np.int64)
    high, which = np.empty(len(scores), np.float32), np.empty(len(scores), np.int64)
    for article in range(len(indptr) - 1):
        start, stop = indptr[article], indptr[article + 1]
        level = bracket(scores[start:stop], stop - start, keep)[0]
        count = U(0)
        for i in range(U(start), U(stop)):
            high[count], which[count] = scores[i], i
            count += U(scores[i] >= level)
        # Counting the better ones gives each entry its place without a branch to mispredict.
        for i in range(count):
            place = np.int32(0)
            for j in range(i):
                place += np.int32(high[j] >= high[i])
            for j in range(i, count):
                place += np.int32(high[j] > high[i])
            if place < keep:
                entries[bounds[article] + place] = which[i]
        bounds[article + 1] = bounds[article] + min(Signed(count), keep)
    return bounds, entries[: bounds[-1]]
