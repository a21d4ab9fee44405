"""A fitted stage: sources of evidence, and the ranker that weighs them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.evidence.base import Evidence
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.candidates import Candidates, best, gather
from meshmark.text.analyzer import Batch


class Ranker(Protocol):
    def logits(self, features: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Return the log odds of each candidate, given its features and its heading."""

    def remap(self, numbers: Renumbering) -> Self:
        """Return the same ranker for another year's headings."""


def stage_score(number: int) -> str:
    """Name the column in which a stage, counted from 1, hands its score to the next."""
    return f"stage {number}.score"


def column_names(stages: Iterable[Mapping[str, Sequence[str]]]) -> list[tuple[str, ...]]:
    """Name the columns of each stage's table, given those of each of its sources.

    A table has the earlier stage's columns and score, and then those of its own sources.
    """
    tables: list[tuple[str, ...]] = []
    for number, sources in enumerate(stages):
        earlier = (*tables[-1], stage_score(number)) if tables else ()
        own = (f"{source}.{column}" for source, columns in sources.items() for column in columns)
        tables.append((*earlier, *own))
    return tables


@dataclass(frozen=True)
class FittedStage:
    sources: dict[str, Evidence]
    ranker: Ranker | None
    keep: int
    columns: tuple[str, ...]  # of its table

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
        *_, last = self.sources
        return features[:, self.spans[last].start]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The columns of the table that each of its own sources fills."""
        spans = {}
        for name, source in self.sources.items():
            first = self.columns.index(f"{name}.{source.columns[0]}")
            spans[name] = slice(first, first + len(source.columns))
        return spans


def run_stages(stages: Sequence[FittedStage], batch: Batch) -> Candidates:
    """Return a batch's candidates after these stages, each of which starts from the last's."""
    candidates = Candidates.none(len(batch))
    for stage in stages:
        candidates = stage.run(batch, candidates)
    return candidates
