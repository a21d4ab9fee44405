"""The parts of the report that name headings and articles, or draw them as points."""

from typing import NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.metrics.evaluation import Evaluation
from meshmark.metrics.flat import among
from meshmark.metrics.ranking import threshold_curve
from meshmark.report.errors import KINDS, classify_errors

_CURVE_POINTS = 200


class Offender(NamedTuple):
    name: str
    errors: int
    occasions: int  # the times it was assigned, if wrong; the times it was true, if missed
    kind: str  # the commonest


class Mark(NamedTuple):
    name: str
    kind: str = ""  # of error


class Example(NamedTuple):
    f1: float
    hits: list[Mark]
    wrong: list[Mark]
    missed: list[Mark]


class Breakdown:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.answers = evaluation, evaluation.answers
        self.errors = classify_errors(evaluation)

    def kinds(self, side: str) -> dict[str, int]:
        """How many of the "wrong" or "missed" headings are of each kind."""
        counts = np.bincount(getattr(self.errors, side).values, minlength=len(KINDS))
        return dict(zip(KINDS, counts.tolist(), strict=True))

    def offenders(self, side: str, limit: int = 15) -> list[Offender]:
        """The headings most often "wrong" or "missed"."""
        errors: Rows = getattr(self.errors, side)
        occasions = self.answers.assigned if side == "wrong" else self.answers.truth
        counts = np.bincount(errors.columns)
        return [
            Offender(
                self.answers.vocabulary.names[heading],
                int(counts[heading]),
                int((occasions.columns == heading).sum()),
                KINDS[np.bincount(errors.values[errors.columns == heading]).argmax()],
            )
            for heading in np.argsort(-counts, kind="stable")[:limit]
            if counts[heading]
        ]

    def example(self, article: int) -> Example:
        names = self.answers.vocabulary.names
        assigned, truth, wrong, missed = (
            rows.take(np.array([article]))
            for rows in (self.answers.assigned, self.answers.truth, *self.errors)
        )

        def marks(errors: Rows) -> list[Mark]:
            pairs = zip(errors.columns, errors.values, strict=True)
            return [Mark(names[heading], KINDS[kind]) for heading, kind in pairs]

        hits = [Mark(names[heading]) for heading in assigned.columns[among(assigned, truth)]]
        return Example(self.evaluation.by_article.f1[article], hits, marks(wrong), marks(missed))

    def curve(self) -> list[tuple[float, float]]:
        """Recall and precision as the threshold falls; nothing for a system without scores."""
        if self.answers.candidates is None or not len(self.answers.candidates.columns):
            return []
        counts = threshold_curve(self.answers.truth, self.answers.candidates).counts
        steps = np.linspace(0, counts.hits[-1], _CURVE_POINTS + 1)[1:]
        shown = np.unique(np.searchsorted(counts.hits, steps))
        return list(zip(counts.recall[shown], counts.precision[shown], strict=True))

    def reliability(self) -> list[tuple[float, float, float]]:
        """For each bin of scores: the mean score, the share that is right, and the headings."""
        calibration = self.evaluation.calibration
        return list(zip(*calibration.reliability(), strict=True)) if calibration else []


def choose_examples(evaluations: list[Evaluation]) -> dict[int, str]:
    """Articles across the range of F1, or of the gap between two systems, and why each is shown."""
    f1 = [evaluation.by_article.f1 for evaluation in evaluations]
    if len(f1) == 1:
        order = np.argsort(f1[0], kind="stable")
        places = {1: "Best", 0.75: "Upper quartile", 0.5: "Median", 0.25: "Lower quartile"}
        places[0] = "Worst"
    else:
        order = np.argsort(f1[1] - f1[0], kind="stable")
        places = {0: "Best for A against B", 0.5: "Median difference", 1: "Best for B against A"}
    return {int(order[round(at * (len(order) - 1))]): why for at, why in places.items()}
