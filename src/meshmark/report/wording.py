"""What measures are called, and what a reader must know of the articles behind them."""

from collections import Counter

from meshmark.metrics.evaluation import Evaluation
from meshmark.metrics.ranking import DEPTHS

# Measures that come as precision, recall and F1.
AVERAGES = {
    "micro": "Micro",
    "macro": "Macro",
    "example": "Example-based",
    "hierarchical": "Hierarchical",
    "lca": "Lowest common ancestor",
    "major": "Major topics",
    "pair": "Subheading pairs",
    "type": "Publication types (first five)",
    "concept": "Supplementary concepts",
}

# Groups of headings that have a micro-F1 of their own.
GROUPS = {
    "common": "Common (1% and over)",
    "moderate": "Moderate (0.1% to 1%)",
    "rare": "Rare (0.01% to 0.1%)",
    "super_rare": "Super rare (under 0.01%)",
    "check_tag": "Check tags",
}

_PARTS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
SECTIONS = {
    **{label: {f"{a}_{p}": part for p, part in _PARTS.items()} for a, label in AVERAGES.items()},
    "F1 by training frequency": {f"{group}_f1": label for group, label in GROUPS.items()},
    "Precision at k": {f"precision_at_{k}": f"P@{k}" for k in DEPTHS},
    "nDCG at k": {f"ndcg_at_{k}": f"nDCG@{k}" for k in DEPTHS},
    "Other": {"accuracy": "Accuracy (mean Jaccard)", "calibration_error": "Calibration error"},
}


def caveats(evaluation: Evaluation) -> list[str]:
    """A sentence for everything that was left out or could not be matched."""
    answers = evaluation.answers
    counted = [
        (evaluation.seen, "Articles that the model was trained on, which flatter it"),
        (answers.unlabelled, "Articles left out for having no known MeSH heading"),
        (answers.predicted, "Articles left out for having only meshmark's own headings"),
        (answers.missing, "Articles with no answer, whose headings count as missed"),
        (evaluation.extra, "Predictions ignored for matching no article"),
    ]
    notes = [f"{what}: {count:,}." for count, what in counted if count]
    for side, unknown in (("True", answers.unknown_true), ("Assigned", answers.unknown_assigned)):
        if unknown:
            notes.append(f"{side} headings left out for not being in MeSH: {_some(unknown)}.")
    return notes


def _some(unknown: Counter[str]) -> str:
    names = "; ".join(name for name, _ in unknown.most_common(3))
    return f"{unknown.total():,} ({names}{'; …' * (len(unknown) > 3)})"
