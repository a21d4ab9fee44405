"""Likely headings for an article: those of its nearest training articles, and those it mentions."""

from dataclasses import dataclass

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, strongest
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.evidence.base import TrainingSet
from meshmark.evidence.support.definitions import unit_length
from meshmark.text.analyzer import Batch

VOTE, MENTIONS = range(2)  # the values of a shortlisted heading
HINTS = 4

NEIGHBOURS = 32
_FEATURES = 96  # an article's heaviest; the rest are common, so they cost much and tell little
_SHARPNESS = 3  # a neighbour votes with this power of its similarity
_PART = 4096


@dataclass
class Shortlist(Stored):
    postings: Rows  # features by training articles
    labels: Rows  # training articles by headings
    headings: int
    size: int  # of the neighbours' part of a list

    @classmethod
    def fit(cls, data: TrainingSet, size: int) -> "Shortlist":
        postings = Rows.from_scipy(_queries(data.batch).to_scipy(data.analyzer.width).T)
        return cls(postings, data.labels, len(data.vocabulary), size)

    def votes(self, batch: Batch, training: bool = False) -> Rows:
        """The share of each article's neighbours that have a heading, for the likeliest headings.

        For the training articles themselves, none counts as its own neighbour, so that a network
        learns from lists like those that new articles will have.
        """
        near = Rows(*_nearest(_queries(batch), self.postings, self.labels.height, training))
        return poll(near, self.labels, self.headings, self.size)

    def candidates(self, batch: Batch, training: bool = False) -> Rows:
        """Each article's headings in ascending order, with their VOTE and MENTIONS."""
        votes, mentions = self.votes(batch, training), batch.matched
        # Complex numbers carry both values through one sparse sum.
        both = votes.to_scipy(self.headings) + 1j * mentions.to_scipy(self.headings)
        both.sort_indices()
        values = both.data.astype(np.complex64).view(np.float32).reshape(-1, 2)
        return Rows(both.indptr.astype(np.int64), both.indices.astype(np.int32), values)


def poll(near: Rows, labels: Rows, headings: int, size: int) -> Rows:
    """The votes of neighbours, given their similarity to each article and their own headings."""
    from scipy.sparse import diags_array

    weights = near._replace(values=near.values**_SHARPNESS).to_scipy(labels.height)
    weights = diags_array(1 / np.maximum(weights.sum(axis=1), 1e-30)) @ weights
    matrix = labels.to_scipy(headings)
    parts = [Rows.from_lists([])]
    for start in range(0, near.height, _PART):
        votes = Rows.from_scipy(weights[start : start + _PART] @ matrix)
        parts.append(votes.where(strongest(votes, size)))
    return Rows.stack(parts)


def hints(values: np.ndarray) -> np.ndarray:
    """A shortlist's values as inputs for a network."""
    vote, mentions = values[:, VOTE], values[:, MENTIONS]
    columns = (4 * vote, np.log1p(200 * vote), 2.0 * (mentions > 0), np.log1p(mentions))
    return np.stack(columns, axis=1, dtype=np.float32)


def _queries(batch: Batch) -> Rows:
    return unit_length(batch.features.where(strongest(batch.features, _FEATURES)))


@kernel
def _nearest(
    queries: Rows, postings: Rows, articles: int, skip_self: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height = len(queries.indptr) - 1
    found = np.zeros((height, NEIGHBOURS), np.int32)
    best = np.zeros((height, NEIGHBOURS), np.float32)  # descending; 0 where there are too few
    sums = np.empty(articles, np.float32)
    for row in range(height):
        sums[:] = 0
        for at in range(queries.indptr[row], queries.indptr[row + 1]):
            feature, weight = queries.columns[at], queries.values[at]
            for p in range(U(postings.indptr[feature]), U(postings.indptr[feature + 1])):
                sums[U(postings.columns[p])] += weight * postings.values[p]
        if skip_self:
            sums[row] = 0
        floor = np.float32(0)
        for article in range(articles):
            if sums[U(article)] > floor:
                place = NEIGHBOURS - 1
                while place and best[row, place - 1] < sums[article]:
                    best[row, place], found[row, place] = (
                        best[row, place - 1],
                        found[row, place - 1],
                    )
                    place -= 1
                best[row, place], found[row, place] = sums[article], article
                floor = best[row, -1]
    return np.arange(height + 1) * NEIGHBOURS, found.ravel(), best.ravel()
