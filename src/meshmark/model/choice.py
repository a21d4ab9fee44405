"""Which of an article's scored candidates a caller wants."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows, offsets
from meshmark.errors import MeshmarkError
from meshmark.mesh import Vocabulary
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.cut import Cut


@dataclass(frozen=True)
class Choice:
    cut: Cut
    top: int | None
    wanted: np.ndarray | None  # for each heading

    @classmethod
    def from_options(
        cls,
        cut: Cut,
        vocabulary: Vocabulary,
        threshold: float | None = None,
        top: int | None = None,
        precision: float | None = None,
        keep: Iterable[str] = (),
        exclude: Iterable[str] = (),
    ) -> Self:
        for name, value in (("threshold", threshold), ("precision", precision)):
            if value is not None and not 0 <= value <= 1:
                raise MeshmarkError(f"the {name} must be between 0 and 1, not {value}")
        if top is not None and top < 1:
            raise MeshmarkError(f"top must be at least 1, not {top}")
        if threshold is not None and precision is not None:
            raise MeshmarkError("give a threshold or a precision to aim at, not both")
        if (threshold, top, precision) != (None, None, None):
            levels = (
                np.full(len(cut.thresholds), threshold or 0)
                if precision is None
                else cut.reaching(precision)
            )
            cut = replace(
                cut,
                thresholds=levels.astype(np.float32),
                heading_offsets=np.zeros_like(cut.heading_offsets),
            )
        kept, excluded = (_branches(vocabulary, roots) for roots in (keep, exclude))
        if not kept and not excluded:
            return cls(cut, top, None)
        wanted = np.full(len(vocabulary), not kept)
        wanted[kept], wanted[excluded] = True, False
        return cls(cut, top, wanted)

    def assigns(
        self, scored: Rows, kinds: np.ndarray, consistency: Consistency | None
    ) -> np.ndarray:
        chosen = self.cut.assigns(scored, kinds)
        if consistency:
            chosen = consistency.without_orphans(scored, chosen)
        if self.wanted is not None:
            chosen &= self.wanted[scored.columns]
        if self.top is not None:
            before = offsets(chosen)
            chosen &= before[:-1] - before[scored.indptr[scored.row_indices()]] < min(
                self.top, len(chosen)
            )
        return chosen


def listed(roots: Iterable[str]) -> list[str]:
    """One string is one branch, not its letters."""
    return [roots] if isinstance(roots, str) else list(roots)


def _branches(vocabulary: Vocabulary, roots: Iterable[str]) -> list[int]:
    return [number for root in listed(roots) for number in vocabulary.branch(root)]
