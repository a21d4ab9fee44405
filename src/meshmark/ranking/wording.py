"""Linear classifiers on an article's words and word pairs, as they are written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.kernels import U, hash_table, pack
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.evidence.support.svm import fit_classifier
from meshmark.evidence.support.vectors import Vectors
from meshmark.text.phrases import known_phrases, phrase_hash

_PLACE_WEIGHTS = np.array([1, 2, 2], np.float32)  # of the abstract, the title and the journal
_MIN_USES = 4  # of a phrase
_COST, _SPARSITY = 1.0, 0.05


@dataclass
class Wording(Stored):
    """A support vector machine for each type, on phrases scaled by how well they tell it apart."""

    phrases: np.ndarray  # entries from a phrase's hash to its number
    weights: Vectors  # phrases by types
    biases: np.ndarray
    cues: np.ndarray  # for each phrase: twice the type that it names, plus 1 in a title; or -1

    def __post_init__(self) -> None:
        self._table = hash_table(self.phrases)

    @classmethod
    def fit(cls, phrases: Rows, truth: np.ndarray, cues: Sequence[str], most: int) -> Self:
        """`phrases` has the hashes in each article, and `truth` is articles by types.

        `cues` lists the phrases that name each type, and at most `most` phrases are kept.
        """
        named = {
            phrase_hash(phrase, in_title): 2 * number + in_title
            for number, listed in enumerate(cues)
            for phrase in filter(None, listed.split(", "))
            for in_title in (False, True)
        }
        hashes, uses = np.unique(phrases.columns, return_counts=True)
        hashes = np.union1d(hashes[uses >= _MIN_USES], np.fromiter(named, U))
        table = hash_table(pack(hashes, np.arange(len(hashes))))
        vectors = known_phrases(phrases, table, len(hashes))
        vectors.values[:] = _scales(phrases)[vectors.row_indices()]
        scales = _PLACE_WEIGHTS[(hashes & U(3)).astype(np.int64)]
        fitted = [_fit_type(vectors, scales, column) for column in truth.T]
        weights = np.column_stack([weights for weights, _ in fitted])
        names = np.full(len(hashes), -1, np.int8)
        names[np.searchsorted(hashes, np.fromiter(named, U))] = list(named.values())
        effects = (
            np.abs(weights).max(axis=1) * np.bincount(vectors.columns, None, len(hashes)) ** 0.3
        )
        effects[names >= 0] = np.inf
        kept = np.argsort(-effects, kind="stable")[: min(most, np.count_nonzero(effects))]
        return cls(
            pack(hashes[kept], np.arange(len(kept))),
            Vectors.from_matrix(weights[kept]),
            np.array([bias for _, bias in fitted], np.float32),
            names[kept],
        )

    def read(self, phrases: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return articles by types of the scores, and of the cues in the abstract and the title."""
        known = known_phrases(phrases, self._table, len(self.cues))
        scores = self.weights.combine(known) * _scales(phrases)[:, None] + self.biases
        cues = np.zeros((phrases.height, 2 * len(self.biases)), np.float32)
        named = np.flatnonzero(self.cues[known.columns] >= 0)
        rows = np.searchsorted(known.indptr, named, side="right") - 1
        cues[rows, self.cues[known.columns[named]]] = 1
        return scores, cues.reshape(phrases.height, -1, 2)


def _scales(phrases: Rows) -> np.ndarray:
    return 1 / np.sqrt(np.diff(phrases.indptr) + 50, dtype=np.float32)


def _fit_type(vectors: Rows, scales: np.ndarray, is_true: np.ndarray) -> tuple[np.ndarray, float]:
    """Phrases are scaled by their log-count ratio, after Wang and Manning (2012)."""
    width, row_of = len(scales), vectors.row_indices()
    inside, outside = (
        1 + np.bincount(vectors.columns[side[row_of]], minlength=width)
        for side in (is_true, ~is_true)
    )
    ratios = np.log(inside / inside.sum() * outside.sum() / outside)
    scales = scales * np.sqrt(np.abs(ratios), dtype=np.float32)
    # The solver takes steps that suit vectors of about unit length.
    scales /= 1.2 * np.sqrt(((vectors.values * scales[vectors.columns]) ** 2).sum() / len(is_true))
    scaled = vectors._replace(values=vectors.values * scales[vectors.columns])
    index, costs = scaled.transposed(width), np.full(len(is_true), _COST, np.float32)
    weights, bias = fit_classifier(scaled, index, costs, np.flatnonzero(is_true), _SPARSITY)
    return weights * scales, bias
