"""What occurs together in articles more than by chance, counted a shard at a time."""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.kernels import strongest
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import flattened, rows_in
from meshmark.evidence.base import State, accumulate

_BLOCK = 1024  # items counted at once, which bounds memory
_SLACK = 4  # times as many pairs are remembered as are wanted, since their order may yet change


class Cooccurrence(NamedTuple):
    """A pair's gain is the mean of its second over the articles with its first, less the usual."""

    smoothing: float  # articles without the second that every first is assumed to have
    min_gain: float
    top: int  # pairs kept for each first

    def partial_fit(self, state: State, firsts: Rows, seconds: Rows, usual: np.ndarray) -> State:
        """Given firsts by articles, articles by seconds, and the sum of each second."""
        left, right = firsts.to_scipy(seconds.height), seconds.to_scipy(len(usual))
        totals = accumulate(state, firsts=left.sum(axis=1), seconds=usual, articles=seconds.height)
        earlier = rows_in(state, "pairs").to_scipy(len(usual)) if state else None
        blocks = []
        for start in range(0, firsts.height, _BLOCK):
            part = slice(start, start + _BLOCK)
            sums = left[part] @ right
            pairs = Rows.from_scipy(sums if earlier is None else sums + earlier[part])
            gains = self._gains(pairs, totals, start)
            likely = gains.values > self.min_gain / _SLACK
            blocks.append(
                pairs.where(likely).where(strongest(gains.where(likely), _SLACK * self.top))
            )
        return totals | flattened("pairs", Rows.stack(blocks))

    def gains(self, state: State) -> Rows:
        gains = self._gains(rows_in(state, "pairs"), state, 0)
        return gains.where(gains.values > self.min_gain).largest(self.top)

    def _gains(self, pairs: Rows, totals: State, start: int) -> Rows:
        firsts = (totals["firsts"][start : start + pairs.height] + self.smoothing).astype("f4")
        usual = (totals["seconds"] / totals["articles"]).astype("f4")
        means = pairs.values / np.repeat(firsts, np.diff(pairs.indptr))
        return pairs._replace(values=means - usual[pairs.columns])
