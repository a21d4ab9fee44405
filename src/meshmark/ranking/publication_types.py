"""Publication types: linear models on the wording, weighed by a network that sees the headings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.article import Label
from meshmark.mesh.publication_types import REVIEW, SYSTEMATIC_REVIEW, TYPES
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.network import Network
from meshmark.ranking.wording import Wording
from meshmark.text.analyzer import Batch

# What authors call a type. The linear models see too few examples to trust these enough.
CUES = {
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
_FLOOR = -0.55  # a type that its linear model scores lower, and that no cue names, is not weighed
_YEARS = 1975, 2025
_SYSTEMATIC_SINCE = 2019  # NLM has given Systematic Review in place of Review


def candidate_types(
    wording: Wording, telling: np.ndarray, batch: Batch, phrases: Rows, headings: Rows
) -> Rows:
    """Return each article's possible types with their features, given its scored headings."""
    scores, cues = wording.read(phrases)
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

    def score(self, batch: Batch, phrases: Rows, headings: Rows) -> Rows:
        """Return the probability of each article's possible types."""
        found = candidate_types(self.wording, self.telling, batch, phrases, headings)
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
