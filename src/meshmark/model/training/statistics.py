"""What a model was trained on, counted a shard at a time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from meshmark.arrays.bitmap import Bitmap
from meshmark.arrays.store import Stored
from meshmark.model.training.workspace import Workspace


@dataclass
class _Counts(Stored):
    frequency: np.ndarray
    years: np.ndarray  # 0 where unknown
    pmids: np.ndarray
    unreadable: int


def count_shard(workspace: Workspace, number: int) -> _Counts:
    def count() -> _Counts:
        shard = workspace.shard(number)
        data = shard.data
        frequency = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        years = np.array([article.year or 0 for article in data.batch.articles], np.int32)
        return _Counts(frequency, years, shard.pmids, shard.unreadable)

    return workspace.load_or_fit(f"statistics-{number}", _Counts, count)


@dataclass
class CorpusStatistics:
    frequency: np.ndarray  # articles with each heading
    decades: Counter[str]
    pmids: Bitmap
    unreadable: int = 0

    @classmethod
    def from_shards(cls, workspace: Workspace, headings: int) -> "CorpusStatistics":
        statistics = cls(np.zeros(headings, np.int32), Counter(), Bitmap())
        for number in range(len(workspace.shards)):
            counts = count_shard(workspace, number)
            statistics.frequency += counts.frequency
            statistics.decades.update(
                f"{y // 10}0s" if y else "unknown" for y in counts.years.tolist()
            )
            statistics.pmids.add(counts.pmids[counts.pmids > 0])
            statistics.unreadable += counts.unreadable
        return statistics

    @property
    def articles(self) -> int:
        return self.decades.total()
