"""NLM's rules on subheadings and major topics, as arrays that a model stores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.article import Heading
from meshmark.mesh import Vocabulary
from meshmark.mesh.concepts import heading_rows
from meshmark.mesh.rules import MOST_QUALIFIERS, Combinations


@dataclass
class HeadingRules(Stored):
    ancestors: Rows  # of each heading
    # Entry combinations: a heading's id and subheading, then the id, name and subheading instead.
    combinations: np.ndarray
    both_major: float  # the probability from which a heading is starred beside a starred relative

    @classmethod
    def build(cls, vocabulary: Vocabulary, both_major: float) -> Self:
        numbers = vocabulary.numbers
        above = [[vocabulary.ids[n] for n in vocabulary.ancestors(h)] for h in numbers.values()]
        combinations = [
            (descriptor.ui, qualifier, ui, vocabulary.names[numbers[ui]], new)
            for descriptor in vocabulary.descriptors
            for qualifier, ui, new in descriptor.combinations
            if ui in numbers
        ]
        table = np.array(combinations, str).reshape(-1, 5)
        return cls(heading_rows(above, vocabulary), table, both_major)

    def entry_combinations(self) -> Combinations:
        return {
            (old, qualifier): Heading(ui, name, qualifiers=(new,) if new else ())
            for old, qualifier, ui, name, new in self.combinations.tolist()
        }

    def has_likelier_relative(self, major: Rows) -> np.ndarray:
        """Return whether each heading is above or below one in its row that has a higher value."""
        return _has_likelier_relative(major, self.ancestors)


@kernel
def _has_likelier_relative(major: Rows, ancestors: Rows) -> np.ndarray:
    found = np.zeros(len(major.columns), np.bool_)
    for article in range(len(major.indptr) - 1):
        own = range(major.indptr[article], major.indptr[article + 1])
        for i in own:
            heading = major.columns[i]
            for above in ancestors.columns[
                ancestors.indptr[heading] : ancestors.indptr[heading + 1]
            ]:
                for j in own:
                    if major.columns[j] == above:
                        found[i if major.values[i] < major.values[j] else j] = True
    return found


@kernel
def allowed_together(proposed: Rows, related: np.ndarray) -> np.ndarray:
    """Mark the likeliest subheadings of each row, less any that a likelier one rules out."""
    kept = np.zeros(len(proposed.columns), np.bool_)
    passed = np.zeros(len(proposed.columns), np.bool_)
    for row in range(len(proposed.indptr) - 1):
        own = range(proposed.indptr[row], proposed.indptr[row + 1])
        for _ in range(MOST_QUALIFIERS):
            best = -1
            for i in own:
                if not passed[i] and (best < 0 or proposed.values[i] > proposed.values[best]):
                    best = i
            if best < 0:
                break
            kept[best] = passed[best] = True
            for i in own:
                passed[i] |= related[proposed.columns[best], proposed.columns[i]]
    return kept
