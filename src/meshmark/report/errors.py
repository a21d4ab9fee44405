"""Each error, classed by how near it came in the MeSH hierarchy."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from meshmark.arrays.sparse import Rows, offsets
from meshmark.metrics.evaluation import Evaluation
from meshmark.metrics.flat import among

KINDS = ("too broad", "too narrow", "sibling", "unrelated")


class Errors(NamedTuple):
    """Articles by headings. Each value is a position in `KINDS`: the first that fits."""

    wrong: Rows  # assigned but not true, by how they stand to the article's true headings
    missed: Rows  # true but not assigned, by how the article's wrong headings stand to them


def classify_errors(evaluation: Evaluation) -> Errors:
    truth, assigned = evaluation.answers.truth, evaluation.answers.assigned
    hierarchy = evaluation.hierarchy
    wrong, missed = assigned.where(~among(assigned, truth)), truth.where(~among(truth, assigned))
    ancestors = hierarchy.ancestor_matrix()
    # Sharing only a category, such as Diseases, does not make two headings siblings.
    parents = hierarchy.parent_matrix[:, : len(evaluation.vocabulary)]

    def kinship(headings: Rows, others: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            among(headings, hierarchy.spread(others, ancestors)),
            _reaches(headings, ancestors, others),
            _reaches(headings, parents, hierarchy.spread(others, parents)),
        )

    def classed(headings: Rows, *fits: np.ndarray) -> Rows:
        return headings._replace(values=np.select(fits, range(len(fits)), len(fits)))

    above, below, beside = kinship(missed, wrong)
    return Errors(classed(wrong, *kinship(wrong, truth)), classed(missed, below, above, beside))


def _reaches(headings: Rows, relation: csr_array, targets: Rows) -> np.ndarray:
    """For each heading, whether the relation leads from it to one of its article's targets."""
    reached = Rows.from_scipy(relation).take(headings.columns)
    found = among(reached._replace(indptr=reached.indptr[headings.indptr]), targets)
    return np.diff(offsets(found)[reached.indptr]) > 0
