"""Labels for the headings that MeSH gained after the training articles were indexed.

Without them a model would learn that such a heading is never right, however plainly it is named.
"""

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.mesh import Vocabulary
from meshmark.text.analyzer import Batch
from meshmark.text.terms import ACRONYM, EXACT, IN_TITLE, NESTED

_ENOUGH = 3  # mentions in the abstract; one in the title is enough too


def new_headings(vocabulary: Vocabulary) -> np.ndarray:
    """Return whether each heading is from the vocabulary's last two years."""
    return np.array([d.is_new and d.indexable for d in vocabulary.descriptors], np.bool_)


def with_new_headings(labels: Rows, batch: Batch, vocabulary: Vocabulary) -> Rows:
    """Return the labels, with each new heading on the earlier articles that dwell on it."""
    flags, size = batch.mentions.values["flags"], len(vocabulary)
    is_earlier = np.array([(a.year or 0) < (vocabulary.year or 9999) - 1 for a in batch.articles])
    counted = new_headings(vocabulary)[batch.mentions.columns]
    if not counted.any():
        return labels
    counted &= (flags & (EXACT | NESTED | ACRONYM) == EXACT) & is_earlier[
        batch.mentions.row_indices()
    ]
    weights = np.where(flags & IN_TITLE, _ENOUGH, 1).astype(np.float32)
    totals = batch.mentions._replace(values=weights).where(counted).to_scipy(size)
    totals.sum_duplicates()
    return Rows.from_scipy(((totals >= _ENOUGH) + labels.to_scipy(size) > 0).sorted_indices())
