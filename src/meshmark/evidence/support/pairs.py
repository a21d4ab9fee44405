"""Sets of (article, heading) pairs, held as sparse rows."""

import numpy as np

from meshmark.arrays.sparse import Rows

PROPOSED = 64  # headings that a network offers for each article, however unlikely


def lookup(table: Rows, wanted: Rows) -> np.ndarray:
    """The table's value for each wanted pair, or zero. Its rows may be in any order."""
    values = np.zeros((len(wanted.columns), *table.values.shape[1:]), np.float32)
    if len(table.columns):
        have, want = (rows.row_indices() << 32 | rows.columns for rows in (table, wanted))
        order = np.argsort(have, kind="stable")
        places = order[np.searchsorted(have, want, sorter=order).clip(max=len(have) - 1)]
        found = have[places] == want
        values[found] = table.values[places[found]]
    return values


def extended(first: Rows, more: Rows) -> Rows:
    """Each row of `first`, followed by the headings that only `more` has."""
    present = first._replace(values=np.ones(len(first.columns)))
    more = more.where(lookup(present, more) == 0)
    order = np.argsort(np.concatenate([first.row_indices(), more.row_indices()]), kind="stable")
    columns = np.concatenate([first.columns, more.columns])[order]
    return Rows(first.indptr + more.indptr, columns, np.ones(len(columns), np.float32))


def repeated(headings: np.ndarray, height: int) -> Rows:
    """The same headings for each of several articles."""
    columns = np.tile(headings.astype(np.int32), height)
    return Rows(np.arange(height + 1) * len(headings), columns, np.ones(len(columns), np.float32))


def proposals(probabilities: np.ndarray, candidates: Rows) -> Rows:
    """From a probability for every heading: the candidates, the best others, and all over 0.5."""
    rank = min(PROPOSED, probabilities.shape[1])
    floor = np.minimum(np.partition(probabilities, -rank)[:, -rank, None], 0.5)
    keep = (probabilities >= floor) & (probabilities > 0)
    columns = keep.nonzero()[1].astype(np.int32)
    pairs = extended(candidates, Rows.from_lengths(keep.sum(axis=1), columns, probabilities[keep]))
    return pairs._replace(values=probabilities[pairs.row_indices(), pairs.columns, None])
