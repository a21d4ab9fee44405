"""What a model was trained on, counted a shard at a time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from meshmark.bitmap import Bitmap
from meshmark.model.workspace import Workspace
from meshmark.store import Stored


@dataclass
class _Counts(Stored):
    frequency: np.ndarray
    years: np.ndarray  # 0 where unknown
    pmids: np.ndarray
    unreadable: int


def count_shard(workspace: Workspace, number: int) -> _Counts:
    def count() -> _Counts:
        data, _, pmids, unreadable = workspace.load(number)
        frequency = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        years = np.array([article.year or 0 for article in data.batch.articles], np.int32)
        return _Counts(frequency, years, pmids, unreadable)

    return workspace.remembered(f"census-{number}", _Counts, count)


@dataclass
class Census:
    frequency: np.ndarray  # articles with each heading
    decades: Counter[str]
    pmids: Bitmap
    unreadable: int = 0

    @classmethod
    def of(cls, workspace: Workspace, headings: int) -> "Census":
        census = cls(np.zeros(headings, np.int32), Counter(), Bitmap())
        for number in range(len(workspace.shards)):
            counts = count_shard(workspace, number)
            census.frequency += counts.frequency
            census.decades.update(f"{y // 10}0s" if y else "unknown" for y in counts.years.tolist())
            census.pmids.add(counts.pmids[counts.pmids > 0])
            census.unreadable += counts.unreadable
        return census

    @property
    def articles(self) -> int:
        return self.decades.total()
