"""Scores as one flat mapping, and as a table for the terminal."""

from collections.abc import Mapping

from meshmark.metrics.evaluation import Evaluation, paired_differences
from meshmark.report.wording import AVERAGES, SECTIONS

_CONFUSION = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def flat_scores(first: Evaluation, second: Evaluation | None = None) -> dict[str, float | None]:
    """The first system's scores; with a second, also its own and the paired test of each gap."""
    scores = first.scores()
    if second:
        scores |= {f"second_{name}": value for name, value in second.scores().items()}
        for name, gap in paired_differences(first, second).items():
            scores |= {f"{name}_difference": gap.value, f"{name}_p_value": gap.p_value}
    return scores


def score_table(systems: Mapping[str, Evaluation]) -> str:
    evaluations = list(systems.values())
    scores = flat_scores(*evaluations)
    if len(systems) == 1:
        rows = _one_system(scores) + _by_type(evaluations[0], "")
        return f"{scores['articles']:,} articles\n\n{_aligned(rows)}"
    rows = _two_systems(scores)
    for letter, evaluation in zip("AB", evaluations, strict=True):
        rows += _by_type(evaluation, f" ({letter})")
    names = "\n".join(f"{letter}: {name}" for letter, name in zip("AB", systems, strict=True))
    return f"{scores['articles']:,} articles\n{names}\n\n{_aligned(rows)}"


def _one_system(scores: dict[str, float | None]) -> list[list[str]]:
    rows = [["", "Precision", "Recall", "F1"]]
    for section, measures in SECTIONS.items():
        known = {label: _cell(scores[m]) for m, label in measures.items() if scores[m] is not None}
        if known and section in AVERAGES.values():
            rows.append([section, *known.values()])
        elif known:
            rows += [[], [section], *([f"  {label}", cell] for label, cell in known.items())]
    return [*rows, [], *([_label(name), _cell(scores[name])] for name in _CONFUSION)]


def _two_systems(scores: dict[str, float | None]) -> list[list[str]]:
    rows = [["", "A", "B", "B - A", "p"]]
    for section, measures in SECTIONS.items():
        found = []
        for name, label in measures.items():
            values = scores[name], scores[f"second_{name}"]
            gap, p_value = scores.get(f"{name}_difference"), scores.get(f"{name}_p_value")
            test = [] if gap is None else [f"{gap:+.4f}", f"{p_value:.3f}"]
            if values != (None, None):
                found.append([f"  {label}", *map(_cell, values), *test])
        rows += [[section], *found] if found else []
    counts = ([_label(n), _cell(scores[n]), _cell(scores[f"second_{n}"])] for n in _CONFUSION)
    return [*rows, [], *counts]


def _by_type(evaluation: Evaluation, system: str) -> list[list[str]]:
    rows = [
        [
            f"  {name}",
            _cell(float(counts.precision) if counts.assigned else None),
            _cell(float(counts.recall) if counts.true else None),
            _cell(int(counts.true)),
        ]
        for name, counts in evaluation.answers.labels.by_type.items()
    ]
    return (
        [[], [f"Publication types{system}", "Precision", "Recall", "Articles"], *rows]
        if rows
        else []
    )


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def _aligned(rows: list[list[str]]) -> str:
    width = max(len(row[0]) for row in rows if row)
    return "\n".join(
        (row[0].ljust(width) + "".join(f" {cell:>11}" for cell in row[1:])).rstrip() if row else ""
        for row in rows
    )
