"""Where to stop: the score from which a heading is assigned."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.errors import MeshmarkError
from meshmark.ranking.calibration import examples_for
from meshmark.text.analyzer import SHAPES

_MIN_EXAMPLES = 10  # true ones that a heading needs in validation for a threshold of its own
_MIN_SUPPORT = 50  # assignments behind a measured precision
_MISTAKEN, _WARIEST = 0.105, 0.75  # the share and the highest threshold, for `wary_of`
_PRECISIONS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class CutSettings:
    threshold: float | None = None  # None: the best for micro-F1 on the validation articles
    per_heading: bool = False


@dataclass
class Cut(Stored):
    thresholds: np.ndarray  # for each of `Batch.kinds`
    heading_offsets: np.ndarray  # what each heading adds to those
    for_precision: np.ndarray  # the lowest thresholds that reached each of _PRECISIONS, or inf

    @classmethod
    def fit(
        cls,
        scored: Rows,
        kinds: np.ndarray,
        labels: Rows,
        headings: int,
        settings: CutSettings,
    ) -> Self:
        is_true, row_of, sizes = scored.within(labels), scored.row_indices(), np.diff(labels.indptr)
        used = [examples_for(kind, kinds) for kind in range(2 * SHAPES)]
        samples = [(scored.values[u[row_of]], is_true[u[row_of]], sizes[u].sum()) for u in used]
        fixed = settings.threshold
        thresholds = np.array([best_threshold(*s) if fixed is None else fixed for s in samples])
        heading_offsets = np.zeros(headings, np.float32)
        if settings.per_heading:
            scores, hits, size = samples[0]
            columns = scored.columns[used[0][row_of]]
            chosen = scores >= thresholds[0]
            for heading in np.flatnonzero(np.bincount(columns, hits) >= _MIN_EXAMPLES):
                own = columns == heading
                rest = hits[chosen & ~own].sum(), size + (chosen & ~own).sum()
                heading_offsets[heading] = (
                    best_threshold(scores[own], hits[own], rest[1], rest[0]) - thresholds[0]
                )
        curves = np.array([_precision_curve(scores, hits) for scores, hits, _ in samples])
        return cls(thresholds.astype(np.float32), heading_offsets, curves)

    def wary_of(self, heading: int, scored: Rows, kinds: np.ndarray, labels: Rows) -> Self:
        """Return the cut, raised for one heading until few of the articles without it get it."""
        is_whole = (kinds == 0)[scored.row_indices()]
        wrong = scored.values[(scored.columns == heading) & is_whole & ~scored.within(labels)]
        without = (kinds == 0).sum() - (kinds == 0)[labels.row_indices()][
            labels.columns == heading
        ].sum()
        allowed = int(_MISTAKEN * without)
        if without < _MIN_SUPPORT or len(wrong) <= allowed:
            return self
        offsets = self.heading_offsets.copy()
        level = min(np.sort(wrong)[::-1][allowed], _WARIEST)
        offsets[heading] = max(offsets[heading], level - self.thresholds[0])
        return replace(self, heading_offsets=offsets)

    def assigns(self, scored: Rows, kinds: np.ndarray) -> np.ndarray:
        """Whether each candidate makes the cut."""
        return (
            scored.values
            >= self.thresholds[kinds][scored.row_indices()] + self.heading_offsets[scored.columns]
        )

    def reaching(self, precision: float) -> np.ndarray:
        """The thresholds at which this share of the validation articles' headings was right."""
        thresholds = self.for_precision[:, np.searchsorted(_PRECISIONS, precision - 1e-9)]
        if np.isinf(thresholds[0]):
            most = _PRECISIONS[np.isfinite(self.for_precision[0])].max(initial=0)
            raise MeshmarkError(
                f"this model reached a precision of at most {most:.3f} in validation"
            )
        return thresholds


def _ranked(scores: np.ndarray, is_true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score as a threshold, falling, with the hits and the assignments it gives."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    return scores[order][ends], np.cumsum(is_true[order])[ends], ends + 1


def best_threshold(scores: np.ndarray, is_true: np.ndarray, size: float, hits: float = 0) -> float:
    """The threshold with the best F1, given `size` true items and `hits` found by other means."""
    if not is_true.any():
        return 0.5
    levels, found, assigned = _ranked(scores, is_true)
    f1 = (found + hits) / (assigned + size)
    # The curve's top is flat and noisy; its middle carries over better than its peak.
    top = np.flatnonzero(f1 >= f1.max() * 0.997)
    middle = top[len(top) // 2]
    return float(levels[middle : middle + 2].mean())


def threshold_reaching(scores: np.ndarray, is_true: np.ndarray, precision: float) -> float:
    """The lowest threshold at which this share was right, or infinity if none reached it."""
    return float(_precision_curve(scores, is_true)[np.searchsorted(_PRECISIONS, precision - 1e-9)])


def _precision_curve(scores: np.ndarray, is_true: np.ndarray) -> np.ndarray:
    levels, found, assigned = _ranked(scores, is_true)
    precisions = np.where(assigned >= _MIN_SUPPORT, found / assigned, -1)
    best_from_here = np.maximum.accumulate(precisions[::-1])
    return np.append(levels[::-1], np.inf)[np.searchsorted(best_from_here, _PRECISIONS)]
