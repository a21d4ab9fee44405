"""Telling text that is not biomedical, by its wording and by how little of it finds a heading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh import Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.network import Network
from meshmark.ranking.wording import Wording
from meshmark.text.analyzer import Batch

_LETTERS = "ABCDEFGHIJKLMN"


def categories_of(vocabulary: Vocabulary) -> np.ndarray:
    """Return the place in _LETTERS of each heading's first category, or the one after the last."""
    first = (d.tree_numbers[0][0] if d.tree_numbers else "?" for d in vocabulary.descriptors)
    return np.array([_LETTERS.find(letter) % (len(_LETTERS) + 1) for letter in first], np.uint8)


def scope_features(
    wording: Wording, categories: np.ndarray, batch: Batch, phrases: Rows, headings: Rows
) -> np.ndarray:
    """Return a row for each article, given its phrases and its scored headings."""
    width = len(_LETTERS) + 1
    cells = headings.row_indices() * width + categories[headings.columns]
    sums = np.bincount(cells, headings.values**2, len(batch) * width).reshape(-1, width)
    lengths = np.log1p(np.minimum(batch.lengths, (40, 500)))
    return np.hstack([wording.read(phrases)[0], np.sqrt(sums), lengths], dtype=np.float32)


@dataclass
class ScopeModel(Stored):
    wording: Wording
    categories: np.ndarray
    network: Network
    thresholds: np.ndarray  # log odds, for each shape of input

    def remap(self, numbers: Renumbering) -> Self:
        return replace(self, categories=categories_of(numbers.new))

    def log_odds(self, batch: Batch, phrases: Rows, headings: Rows) -> np.ndarray:
        """Return the log odds that each article is out of scope."""
        features = scope_features(self.wording, self.categories, batch, phrases, headings)
        return self.network.logits(features, np.zeros(len(batch), np.int32))

    def excludes(self, batch: Batch, phrases: Rows, headings: Rows) -> np.ndarray:
        """Return whether each article has text, and that text is out of scope."""
        is_high = self.log_odds(batch, phrases, headings) > self.thresholds[batch.shapes]
        return is_high & (batch.lengths.sum(axis=1) > 0)
