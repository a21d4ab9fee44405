"""Correcting the topic bias of a training corpus.

Given how often each heading is used in the population to be indexed (PubMed's counts, say), the
articles are weighted until their headings come close to those shares. Surveys call it raking.
"""

from collections.abc import Mapping

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.errors import MeshmarkError
from meshmark.mesh import Vocabulary

_ROUNDS = 12
_LIMITS = (0.08, 5.0)  # wider weights would rest the model on a few articles


def population_counts(
    counts: Mapping[str, float] | None, vocabulary: Vocabulary
) -> np.ndarray | None:
    """The count of each heading, or NaN."""
    if counts is None:
        return None
    population = np.array([counts.get(ui, np.nan) for ui in vocabulary.ids])
    if not np.nansum(population) > 0:
        raise MeshmarkError("the counts name none of the vocabulary's descriptors")
    return population


def heading_shares(own: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
    """Each heading's share of articles: by `counts` where they are known, else its `own`."""
    if counts is None:
        return own
    known = ~np.isnan(counts)
    scaled = counts * own[known].sum() / counts[known].sum()
    return np.where(known, np.minimum(scaled, 1), own)


def article_weights(labels: Rows, shares: np.ndarray) -> np.ndarray:
    matrix = labels.to_scipy(len(shares))
    sizes = np.maximum(np.diff(labels.indptr), 1)
    weights = np.ones(labels.height)
    for _ in range(_ROUNDS):
        # A rare heading's ratio is mostly chance, so it is drawn towards one.
        ratios = np.log((shares * labels.height + 10) / (weights @ matrix + 10))
        weights *= np.exp(matrix @ ratios / sizes)
        weights = np.clip(weights / weights.mean(), *_LIMITS)
    return (weights / weights.mean()).astype(np.float32)
