"""MeSH as BioASQ's evaluator sees it: a graph of descriptors, not a tree of tree numbers."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from meshmark.arrays.sparse import Rows
from meshmark.mesh import CATEGORIES, Vocabulary
from meshmark.metrics.flat import Counts

_LEVELS = 5  # of ancestors that the hierarchical measures add
_PLACELESS = "M"  # the category of Male and Female, which have no tree number


class Hierarchy:
    """Nodes are the vocabulary's headings, then the categories, a root, and a root above that."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        categories = {letter: len(vocabulary) + n for n, letter in enumerate(CATEGORIES)}
        root = len(vocabulary) + len(categories)
        self.parents: list[list[int]] = []
        for above, descriptor in zip(vocabulary.parents, vocabulary.descriptors, strict=True):
            places = descriptor.tree_numbers or _PLACELESS
            # A vocabulary cut down to some branches may lack a heading's parents.
            tops = {place[0] for place in places if "." not in place or not above}
            self.parents.append(above + sorted(categories.get(top, root) for top in tops))
        self.parents += [[root]] * len(categories) + [[root + 1], []]

    @cached_property
    def parent_matrix(self) -> csr_array:
        """Nodes by nodes, true where the column is a parent of the row."""
        return Rows.from_lists(self.parents).to_scipy(len(self.parents)).astype(bool)

    def ancestor_matrix(self, levels: int | None = None) -> csr_array:
        """Nodes by nodes, true where the column is the row or at most `levels` above it."""
        reach = eye_array(len(self.parents), dtype=bool, format="csr")
        for _ in range(len(self.parents) if levels is None else levels):
            reach, before = reach + reach @ self.parent_matrix, reach
            if reach.nnz == before.nnz:
                break
        return reach

    def spread(self, headings: Rows, relation: csr_array) -> Rows:
        """For each article, the nodes that its headings stand in a relation to."""
        present = headings._replace(values=np.ones(len(headings.columns), bool))
        return Rows.from_scipy(present.to_scipy(len(self.parents)) @ relation)

    def counts(self, truth: Rows, assigned: Rows) -> Counts:
        """Each article's counts once ancestors are added to both of its sets."""
        above = self.ancestor_matrix(_LEVELS)
        return Counts.by_article(self.spread(truth, above), self.spread(assigned, above))
