"""Publication types: linear models on the wording, weighed by a network that sees the headings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.kernels import U, hash_table, pack, sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.article import Article, Label
from meshmark.evidence.support.svm import fit_classifier
from meshmark.evidence.support.vectors import Vectors
from meshmark.mesh.publication_types import REVIEW, SYSTEMATIC_REVIEW, TYPES
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.network import Network
from meshmark.text.analyzer import Batch
from meshmark.text.phrases import known_phrases, phrase_hash, phrase_hashes

# What authors call a type. The linear models see too few examples to trust these enough.
_CUES = {
    REVIEW: "review, reviews, overview",
    SYSTEMATIC_REVIEW: "systematic review, systematic literature, systematically reviewed",
    "D017418": "meta analysis, meta analyses, metaanalysis, meta analytic",
    "D002363": "case report, a case, case presentation, case reports",
    "D016449": "randomized, randomised, randomly assigned, randomly allocated",
    "D016430": "trial",
    "D064888": "observational, cohort study",
    "D000078325": "study protocol, protocol for, trial protocol, will be",
    "D016448": "multicenter, multicentre, multi center, multi centre",
    "D017426": "phase I",
    "D017427": "phase II",
    "D017428": "phase III",
}
# The headings whose scores the network sees.
TELLING_HEADINGS = (
    "D006801", "D000818", "D008297", "D005260", "D000328", "D008875", "D000368", "D002648",
    "D004311", "D016032", "D012189", "D011446", "D016896", "D051379", "D051381", "D018592",
)  # fmt: skip
_PLACE_WEIGHTS = np.array([1, 2, 2], np.float32)  # of the abstract, the title and the journal
_MIN_USES = 4  # of a phrase
_MOST_PHRASES = 50_000
_COST, _SPARSITY = 1.0, 0.05
_FLOOR = -0.55  # a type that its linear model scores lower, and that no cue names, is not weighed
_YEARS = 1975, 2025
_SYSTEMATIC_SINCE = 2019  # NLM has given Systematic Review in place of Review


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
    def fit(cls, phrases: Rows, truth: np.ndarray, types: Sequence[str]) -> Self:
        """`phrases` has the hashes in each article, and `truth` is articles by types."""
        named = {
            phrase_hash(phrase, in_title): 2 * number + in_title
            for number, ui in enumerate(types)
            for phrase in filter(None, _CUES.get(ui, "").split(", "))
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
        cues = np.full(len(hashes), -1, np.int8)
        cues[np.searchsorted(hashes, np.fromiter(named, U))] = list(named.values())
        effects = (
            np.abs(weights).max(axis=1) * np.bincount(vectors.columns, None, len(hashes)) ** 0.3
        )
        effects[cues >= 0] = np.inf
        kept = np.argsort(-effects, kind="stable")[: min(_MOST_PHRASES, np.count_nonzero(effects))]
        return cls(
            pack(hashes[kept], np.arange(len(kept))),
            Vectors.from_matrix(weights[kept]),
            np.array([bias for _, bias in fitted], np.float32),
            cues[kept],
        )

    def read(self, articles: Sequence[Article], tokens: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return articles by types of the scores, and of the cues in the abstract and the title."""
        phrases = phrase_hashes(articles, tokens)
        known = known_phrases(phrases, self._table, len(self.cues))
        scores = self.weights.combine(known) * _scales(phrases)[:, None] + self.biases
        cues = np.zeros((len(articles), 2 * len(self.biases)), np.float32)
        named = np.flatnonzero(self.cues[known.columns] >= 0)
        rows = np.searchsorted(known.indptr, named, side="right") - 1
        cues[rows, self.cues[known.columns[named]]] = 1
        return scores, cues.reshape(len(articles), -1, 2)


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


def candidate_types(
    wording: Wording, telling: np.ndarray, batch: Batch, tokens: Rows, headings: Rows
) -> Rows:
    """Return each article's possible types with their features, given its scored headings."""
    scores, cues = wording.read(batch.articles, tokens)
    seen = np.zeros((len(batch), len(TELLING_HEADINGS) + 1), np.float32)
    seen[headings.row_indices(), telling[headings.columns]] = headings.values
    years = _years(batch)
    shared = np.column_stack([
        scores, cues.reshape(len(batch), -1), seen[:, 1:],
        np.bincount(headings.row_indices(), headings.values, len(batch)) / 10,
        np.log1p(np.minimum(batch.lengths, (40, 500))),
        (years - 2010) / 10, years >= _SYSTEMATIC_SINCE,
    ])  # fmt: skip
    is_possible = (scores > _FLOOR) | cues.any(axis=2)
    is_possible &= batch.lengths.sum(axis=1, keepdims=True) > 0
    rows, types = np.nonzero(is_possible)
    features = np.column_stack([scores[rows, types], cues[rows, types], shared[rows]])
    sizes = is_possible.sum(axis=1)
    return Rows.from_lengths(sizes, types.astype(np.int32), features.astype(np.float32))


def _years(batch: Batch) -> np.ndarray:
    """An article without a year is taken for a new one."""
    return np.array([article.year or _YEARS[1] for article in batch.articles]).clip(*_YEARS)


@dataclass
class TypeModel(Stored):
    ids: np.ndarray
    wording: Wording
    telling: np.ndarray  # each heading's place in TELLING_HEADINGS, counted from 1, or 0
    network: Network
    thresholds: np.ndarray  # of each type, by with and without an abstract

    def __post_init__(self) -> None:
        self._ids: list[str] = self.ids.tolist()

    def remap(self, numbers: Renumbering) -> Self:
        return replace(self, telling=numbers.values(self.telling, 0))

    def score(self, batch: Batch, tokens: Rows, headings: Rows) -> Rows:
        """Return the probability of each article's possible types."""
        found = candidate_types(self.wording, self.telling, batch, tokens, headings)
        probabilities = sigmoid(self.network.logits(found.values, found.columns))
        if REVIEW in self._ids and SYSTEMATIC_REVIEW in self._ids:
            review, systematic = (
                found.columns == self._ids.index(ui) for ui in (REVIEW, SYSTEMATIC_REVIEW)
            )
            row_of = found.row_indices()
            instead = np.bincount(row_of, probabilities * systematic, len(batch))
            probabilities *= 1 - review * (instead * (_years(batch) >= _SYSTEMATIC_SINCE))[row_of]
        return found._replace(values=probabilities)

    def assigns(self, scored: Rows, title_only: np.ndarray) -> np.ndarray:
        return scored.values >= self.thresholds[scored.columns, title_only[scored.row_indices()]]

    @property
    def names(self) -> list[str]:
        """Those of the types that it ever assigns."""
        used = np.isfinite(self.thresholds).any(axis=1)
        return [TYPES[ui] for ui in self.ids[used].tolist()]

    def label(self, number: int, score: float) -> Label:
        return Label(self._ids[number], TYPES[self._ids[number]], score)
