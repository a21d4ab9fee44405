"""From one year's heading numbers to another's. A heading is the same if its id is."""

from collections import deque

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.mesh.vocabulary import Vocabulary


class Renumbering:
    def __init__(self, old: Vocabulary, new: Vocabulary, examples: np.ndarray) -> None:
        """`examples` counts the training articles of each old heading."""
        self.old, self.new = old, new
        self.sources = np.array([old.numbers.get(ui, -1) for ui in new.ids])
        self.targets = np.array([new.numbers.get(ui, -1) for ui in old.ids])
        self.added = self.sources < 0
        self._rarest = np.flatnonzero(examples == examples.min())
        self.ancestors = self.sources.copy()  # each heading's own old number, or an ancestor's
        for number in np.flatnonzero(self.added):
            self.ancestors[number] = self._nearest(int(number))

    def _nearest(self, number: int) -> int:
        waiting, seen = deque([number]), {number}
        while waiting:
            if not self.added[heading := waiting.popleft()]:
                return self.sources[heading]
            waiting += (parent for parent in self.new.parents[heading] if parent not in seen)
            seen.update(self.new.parents[heading])
        return self._rarest[0]

    def values(self, array: np.ndarray, fill: float | None = None) -> np.ndarray:
        """A row for each new number. Added headings get what is usual for one never seen."""
        moved = array[self.sources]
        moved[self.added] = np.median(array[self._rarest], axis=0) if fill is None else fill
        return moved

    def rows(self, matrix: Rows) -> Rows:
        """The rows of added headings are empty."""
        moved = matrix.take(np.maximum(self.sources, 0))
        return moved.where(~self.added[moved.row_indices()])

    def columns(self, matrix: Rows) -> Rows:
        """The columns of deleted headings go."""
        kept = matrix.where(self.targets[matrix.columns] >= 0)
        return kept._replace(columns=self.targets[kept.columns].astype(matrix.columns.dtype))
