"""Measures of the order of scored headings, whatever the cut. Rows must be best first."""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.metrics.flat import Counts, among, ratio

DEPTHS = (1, 3, 5, 10, 15)


def ranking_measures(truth: Rows, ranked: Rows) -> dict[str, np.ndarray]:
    """Each article's precision and nDCG at each of `DEPTHS`. An empty place counts as wrong."""
    articles = ranked.row_indices()
    places = np.arange(len(articles)) - ranked.indptr[articles]
    found = among(ranked, truth) & (places < max(DEPTHS))
    is_true = np.zeros((ranked.height, max(DEPTHS)))
    is_true[articles[found], places[found]] = 1
    ideal = np.arange(max(DEPTHS)) < np.diff(truth.indptr)[:, None]
    gain = 1 / np.log2(np.arange(max(DEPTHS)) + 2)
    return {f"precision_at_{k}": is_true[:, :k].mean(axis=1) for k in DEPTHS} | {
        f"ndcg_at_{k}": ratio(is_true[:, :k] @ gain[:k], ideal[:, :k] @ gain[:k]) for k in DEPTHS
    }


class Curve(NamedTuple):
    """The micro-averaged counts that each threshold would give, highest threshold first."""

    thresholds: np.ndarray
    counts: Counts


def threshold_curve(truth: Rows, ranked: Rows) -> Curve:
    order = np.argsort(-ranked.values, kind="stable")
    scores = ranked.values[order]
    is_true = np.cumsum(among(ranked, truth)[order])
    # No threshold can part headings with equal scores.
    ends = np.flatnonzero(scores != np.append(scores[1:], np.nan))
    return Curve(
        scores[ends], Counts(is_true[ends], ends + 1, np.full(len(ends), truth.indptr[-1]))
    )
