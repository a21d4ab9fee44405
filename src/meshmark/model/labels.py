"""Assigning publication types and concepts to a batch whose headings are scored."""

from collections.abc import Sequence

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import HIGHEST_SCORE, Article, Label
from meshmark.model.explanations import explain_concept
from meshmark.model.model import Model
from meshmark.text.analyzer import OUT_OF_SCOPE, TITLE_ONLY, Batch


def assign_types(model: Model, batch: Batch, phrases: Rows, headings: Rows) -> list[list[Label]]:
    """Return each article's publication types, best first."""
    found: list[list[Label]] = [[] for _ in batch.articles]
    if model.types:
        scored = model.types.score(batch, phrases, headings)
        assigned = model.types.assigns(scored, _title_only(batch)) & _in_scope(batch, scored)
        for _, row, number, score in _best_first(scored, assigned):
            found[row].append(model.types.label(number, score))
    return found


def assign_concepts(
    model: Model,
    batch: Batch,
    headings: Rows,
    wanted: np.ndarray | None,
    explained: Sequence[Article] = (),
) -> list[list[Label]]:
    """Return each article's concepts, best first: with `wanted`, those that map to such a heading.

    They have explanations if `explained` gives the articles as they came.
    """
    found: list[list[Label]] = [[] for _ in batch.articles]
    if not (model.concepts and model.analyzer.concepts):
        return found
    table = model.analyzer.concepts.table
    scored, features = model.concepts.score(table, batch, headings)
    assigned = model.concepts.assigns(scored, _title_only(batch)) & _in_scope(batch, scored)
    if wanted is not None:
        mapped = table.mapped_to.take(scored.columns)
        assigned &= np.bincount(mapped.row_indices(), wanted[mapped.columns], mapped.height) > 0
    for entry, row, number, score in _best_first(scored, assigned):
        label = table.label(number, score)
        if explained:
            alone = batch.take(np.array([row]))
            why = explain_concept(model, explained[row], alone, number, features[entry])
            label = label._replace(explanation=why)
        found[row].append(label)
    return found


def _title_only(batch: Batch) -> np.ndarray:
    return (batch.status == TITLE_ONLY).astype(np.int64)


def _in_scope(batch: Batch, scored: Rows) -> np.ndarray:
    return (batch.status != OUT_OF_SCOPE)[scored.row_indices()]


def _best_first(scored: Rows, assigned: np.ndarray) -> list[tuple[int, int, int, float]]:
    """The entry, row, column and score of each that is assigned."""
    entries = np.flatnonzero(assigned)
    entries = entries[np.argsort(-scored.values[entries], kind="stable")]
    rows = np.searchsorted(scored.indptr, entries, side="right") - 1
    scores = np.minimum(scored.values[entries].astype(np.float64).round(4), HIGHEST_SCORE)
    parts = entries, rows, scored.columns[entries], scores
    return list(zip(*(part.tolist() for part in parts), strict=True))
