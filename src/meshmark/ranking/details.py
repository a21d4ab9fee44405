"""Major topics and subheadings: `*Myocardial Infarction/drug therapy`."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from meshmark.kernels import sigmoid
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.network import Network
from meshmark.ranking.qualifiers import BARE, QualifierEvidence
from meshmark.sparse import Rows
from meshmark.store import Stored
from meshmark.text.analyzer import Batch

CONSIDERED = 0.18  # headings less likely than this get neither, whatever cut the user asks for


class DetailScores(NamedTuple):
    """Chances that a heading is right and major, and right with each of its likely subheadings."""

    major: np.ndarray
    qualifiers: Rows  # one row a heading


@dataclass
class Details(Stored):
    evidence: QualifierEvidence
    major: Network  # both give the odds on the assumption that the heading is right
    qualifiers: Network
    names: np.ndarray
    bare: np.ndarray  # for each heading, whether it is never a major topic
    thresholds: np.ndarray  # for major topics and for subheadings, by with and without an abstract

    def __post_init__(self) -> None:
        names = self.names.tolist()
        self._spell = lru_cache(maxsize=1 << 14)(
            lambda code: tuple(names[n - 1] for n in sorted(code.to_bytes(8)) if n)
        )

    def moved(self, numbers: Renumbering) -> Self:
        return replace(
            self,
            evidence=self.evidence.moved(numbers, self.names.tolist()),
            major=self.major.moved(numbers),
            bare=np.isin(numbers.new.ids, BARE),
        )

    def score(self, batch: Batch, likely: Rows, features: np.ndarray) -> DetailScores:
        """`features` are those that the ranker had for each entry of `likely`."""
        facts, shifts = self.evidence.read(batch, likely)
        # A stage that was added after training has its features last.
        features = features[:, : len(self.major.first) - facts.shape[1]]
        major = sigmoid(self.major.logits(np.hstack([features, facts]), likely.columns))
        major[self.bare[likely.columns]] = 0
        proposed = self.evidence.propose(likely, facts, shifts, major)
        chances = sigmoid(self.qualifiers.logits(proposed.values, proposed.columns))
        chances *= likely.values[proposed.owners()]
        return DetailScores(major * likely.values, proposed._replace(values=chances))

    def choose(self, scores: DetailScores, title_only: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each heading, whether it is major, and a tuple of its subheadings."""
        major_level, qualifier_level = self.thresholds[:, title_only]
        proposed = scores.qualifiers
        owners = proposed.owners()
        chosen = proposed.values >= qualifier_level[owners]
        # Few sets of subheadings occur, so each is coded as a number and spelled out once.
        codes = np.zeros(proposed.height, np.int64)
        places = np.arange(len(owners)) - proposed.indptr[owners]
        np.add.at(
            codes, owners[chosen], (proposed.columns[chosen] + np.int64(1)) << 8 * places[chosen]
        )
        distinct, which = np.unique(codes, return_inverse=True)
        spelled = map(self._spell, distinct.tolist())
        return scores.major >= major_level, np.fromiter(spelled, object, len(distinct))[which]
