"""The error analysis of the graph paper, repeated for every graph network that is trained."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from meshmark.arrays.sparse import Rows
from meshmark.neural.link_prediction import LinkPrediction, Scored, hard_negatives
from meshmark.neural.record import Record

_BATCHES = 8  # of training articles to look at
_POINTS = 500  # of each kind in the picture


@torch.no_grad()
def of_training(record: Record, objective: LinkPrediction) -> None:
    rng = np.random.default_rng(0)
    counts: Counter[str] = Counter()
    for batch in objective.batches(rng)[:_BATCHES]:
        objective.begin_round(batch[0])
        scored = objective.score(batch, rng)
        false = scored.logits.gather(1, scored.random)[scored.false.gather(1, scored.random)]
        true = scored.logits[scored.truth]
        counts.update(_confusion((true >= 0).cpu().numpy(), int((false >= 0).sum()), len(false)))
    record.facts["train_confusion"] = dict(counts)
    # Over-smoothing would bring these close to 1.
    record.facts["mean_cosine"] = {
        "articles": _mean_cosine(scored.articles),
        "headings": _mean_cosine(scored.headings),
    }
    _hard_negatives(record, scored)
    _degrees(record, objective.labels)


def of_validation(
    record: Record, parts: Iterable[tuple[np.ndarray, np.ndarray]], labels: Rows
) -> None:
    """Count every pair of a validation article and a heading, cut at 0.5."""
    counts: Counter[str] = Counter()
    for rows, probabilities in parts:
        truth, linked = labels.take(rows), probabilities >= 0.5
        found = linked[truth.row_indices(), truth.columns]
        counts.update(_confusion(found, int(linked.sum() - found.sum()), linked.size - len(found)))
    record.facts["valid_confusion"] = dict(counts)


def _confusion(found: np.ndarray, false_alarms: int, negatives: int) -> dict[str, int]:
    hits = int(found.sum())
    return {"tp": hits, "fn": len(found) - hits, "fp": false_alarms, "tn": negatives - false_alarms}


def _mean_cosine(states: Tensor) -> float:
    """Over all pairs of nodes."""
    return normalize(states).mean(dim=0).square().sum().item()


def _hard_negatives(record: Record, scored: Scored) -> None:
    columns, real = hard_negatives(scored, 10)
    groups = {"headings": scored.headings, "articles": scored.articles}
    if real.any():
        groups["hard negatives"] = scored.headings[columns[real]]
    centre = scored.articles.mean(dim=0)
    record.facts["cosine_to_mean_article"] = {
        name: cosine_similarity(centre, states.mean(dim=0), dim=0).item()
        for name, states in groups.items()
        if name != "articles"
    }
    shown = {name: s[torch.randperm(len(s))[:_POINTS]].cpu() for name, s in groups.items()}
    points = torch.cat(list(shown.values()))
    directions = torch.linalg.svd(points - points.mean(dim=0), full_matrices=False).Vh
    axes = record.plot("hard-negatives", xlabel="first principal component", ylabel="second")
    for name, states in shown.items():
        axes.scatter(states @ directions[0], states @ directions[:2][-1], s=6, label=name)
    axes.legend()


def _degrees(record: Record, labels: Rows) -> None:
    axes = record.plot("degrees", xlabel="degree", ylabel="nodes", xscale="log", yscale="log")
    kinds = {"headings": np.bincount(labels.columns), "articles": np.diff(labels.indptr)}
    for name, degrees in kinds.items():
        axes.scatter(*np.unique(degrees[degrees > 0], return_counts=True), s=6, label=name)
    axes.legend()
