"""A fitted stage: sources of evidence, and the ranker that weighs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from meshmark.evidence.base import Evidence
from meshmark.kernels import sigmoid
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.candidates import Candidates, best, gather
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch


class Ranker(Protocol):
    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The log odds of each candidate, given its features and its heading."""

    def moved(self, numbers: Renumbering) -> Self:
        """The same for another year's headings."""


@dataclass
class FittedStage:
    sources: dict[str, Evidence]
    ranker: Ranker | None
    keep: int

    @classmethod
    def of(cls, names: Sequence[str], sources: Mapping[str, Evidence], keep: int) -> Self:
        """Without its ranker so far."""
        return cls({name: sources[name] for name in names}, None, keep)

    def run(self, batch: Batch, earlier: Candidates) -> Candidates:
        return self.select(self.table(batch, earlier))

    def table(self, batch: Batch, earlier: Candidates) -> Rows:
        return gather(batch, earlier, list(self.sources.values()))

    def select(self, rows: Rows) -> Candidates:
        scores = self.rank(rows.values, rows.columns)
        indptr, entries = best(rows, scores, self.keep)
        scores = scores[entries]
        scored = Rows(indptr, rows.columns[entries], sigmoid(scores) if self.ranker else scores)
        return Candidates(scored, scores, rows.values.take(entries, axis=0))

    def rank(self, features: np.ndarray, headings: np.ndarray) -> np.ndarray:
        if self.ranker:
            return self.ranker.logits(features, headings)
        return features[:, -len(next(reversed(self.sources.values())).columns)]


def run_stages(stages: Sequence[FittedStage], batch: Batch) -> Candidates:
    candidates = Candidates.none(len(batch))
    for stage in stages:
        candidates = stage.run(batch, candidates)
    return candidates
