"""Major topics and subheadings: `*Myocardial Infarction/drug therapy`."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh.renumbering import Renumbering
from meshmark.mesh.rules import are_related
from meshmark.ranking.network import Network
from meshmark.ranking.qualifiers import BARE, MAJOR_FEATURES, QualifierEvidence
from meshmark.ranking.rules import HeadingRules, allowed_together
from meshmark.text.analyzer import AUTOMATED_SINCE, TITLE_ONLY, Batch

CONSIDERED = 0.18  # headings less likely than this get neither, whatever cut the user asks for


def kinds_of(batch: Batch) -> np.ndarray:
    """Return for each article: 1 for a title alone, plus 2 if it is recent.

    A title without a year counts as recent, which gives it the fewest subheadings.
    """
    years = np.array([article.year or 0 for article in batch.articles])
    is_title = batch.status == TITLE_ONLY
    return is_title + 2 * ((years >= AUTOMATED_SINCE) | (is_title & (years == 0)))


class DetailScores(NamedTuple):
    """The probability that a heading is right and major, and right with each likely subheading."""

    major: Rows  # one row an article
    qualifiers: Rows  # one row a heading


@dataclass
class DetailModel(Stored):
    evidence: QualifierEvidence
    major: Network  # both give the odds on the assumption that the heading is right
    qualifiers: Network
    names: np.ndarray
    bare: np.ndarray  # for each heading, whether it is never a major topic
    thresholds: np.ndarray  # for major topics and for subheadings, by `kinds_of`
    rules: HeadingRules | None  # which models before format 3 lack

    def __post_init__(self) -> None:
        self._ranker_columns = len(self.major.first) - MAJOR_FEATURES
        names = self.names.tolist()
        related = [[are_related(first, second) for second in names] for first in names]
        self._related = np.array(related, np.bool_).reshape(len(names), len(names))
        self._spell = lru_cache(maxsize=1 << 14)(
            lambda code: tuple(names[n - 1] for n in sorted(code.to_bytes(8)) if n)
        )

    def remap(self, numbers: Renumbering) -> Self:
        return replace(
            self,
            evidence=self.evidence.remap(numbers, self.names.tolist()),
            major=self.major.remap(numbers),
            bare=np.isin(numbers.new.ids, BARE),
            rules=HeadingRules.build(numbers.new, self.rules.both_major if self.rules else 0),
        )

    def score(self, batch: Batch, likely: Rows, features: np.ndarray) -> DetailScores:
        """`features` are those that the ranker had for each entry of `likely`."""
        facts, changes = self.evidence.read(batch, likely)
        # The table of a later stage, which is not cross-fitted, starts with the same columns.
        features = features[:, : self._ranker_columns]
        major = sigmoid(self.major.logits(np.hstack([features, facts]), likely.columns))
        major[self.bare[likely.columns]] = 0
        proposed = self.evidence.propose(likely, facts, changes, major)
        probabilities = sigmoid(self.qualifiers.logits(proposed.values, proposed.columns))
        probabilities *= likely.values[proposed.row_indices()]
        proposed = proposed._replace(values=probabilities)
        allowed = proposed.where(allowed_together(proposed, self._related))
        return DetailScores(likely._replace(values=major * likely.values), allowed)

    def stars(self, major: Rows, kinds: np.ndarray) -> np.ndarray:
        """Return whether each heading is major, given its probability and its kind of article."""
        starred = major.values >= self.thresholds[0, kinds]
        if self.rules:
            own = major.where(starred)
            is_second = self.rules.has_likelier_relative(own)
            starred[starred] = ~is_second | (own.values >= self.rules.both_major)
        return starred

    def choose(self, scores: DetailScores, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each heading, whether it is major, and a tuple of its subheadings."""
        qualifier_level = self.thresholds[1, kinds]
        proposed = scores.qualifiers
        row_of = proposed.row_indices()
        chosen = proposed.values >= qualifier_level[row_of]
        # Few sets of subheadings occur, so each is coded as a number and spelled out once.
        codes = np.zeros(proposed.height, np.int64)
        places = np.arange(len(row_of)) - proposed.indptr[row_of]
        np.add.at(
            codes, row_of[chosen], (proposed.columns[chosen] + np.int64(1)) << 8 * places[chosen]
        )
        distinct, which = np.unique(codes, return_inverse=True)
        spelled = map(self._spell, distinct.tolist())
        qualifiers = np.fromiter(spelled, object, len(distinct))[which]
        return self.stars(scores.major, kinds), qualifiers
