"""Training the models of publication types and of concepts, on the records that have them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.jobs.local import cores, map_in_order
from meshmark.mesh.concepts import ConceptTable
from meshmark.mesh.publication_types import MAIN_TYPES, TYPES, type_ids
from meshmark.model.training.rankers import Chunk, Folds
from meshmark.ranking.concepts import GROUPS, ConceptModel, ConceptUsage, forget_usage, groups
from meshmark.ranking.cut import best_threshold
from meshmark.ranking.network import Examples, Network, NetworkSettings, compact
from meshmark.ranking.publication_types import (
    CUES,
    TELLING_HEADINGS,
    TypeModel,
    candidate_types,
)
from meshmark.ranking.stages import run_stages
from meshmark.ranking.wording import Wording
from meshmark.text.analyzer import TITLE, WHOLE, Batch
from meshmark.text.phrases import phrase_hashes

_MIN_EXAMPLES = 10  # of a type, or of concepts in all
_MIN_TUNING = 30  # true labels in validation, for a threshold to be tuned
_PHRASES = 40_000
_PART = 2048  # articles tokenized at once
_TYPES = NetworkSettings(first=48, second=16, epochs=8, batch=256, decay=0.3)
_CONCEPTS = NetworkSettings(first=64, second=24, epochs=10, batch=512, decay=0.2)
_TYPE_THRESHOLD, _CONCEPT_THRESHOLD = 0.4, 0.27
_OTHER_TYPE_THRESHOLD = 0.6  # of those that must be right more often than wrong
_MIN_ASSIGNED = 5  # in validation, to show that
_AS_IF_NEW = 0.1  # the share of candidates that are shown without their usage
_CONCEPTS_SINCE = 1985  # NLM gave earlier articles few


def type_labels(articles: Sequence[Article], ids: Sequence[str]) -> Rows:
    """Return articles by these types."""
    own = (type_ids(article.publication_types or ()) for article in articles)
    return Rows.from_lists([[n for n, ui in enumerate(ids) if ui in found] for found in own])


def concept_labels(articles: Sequence[Article], table: ConceptTable) -> Rows:
    """Return articles by concepts, less any that the table lacks."""
    own = ({table.resolve(label) for label in article.concepts or ()} for article in articles)
    return Rows.from_lists([sorted(n for n in found if n is not None) for found in own])


def fit_types(folds: Folds, articles: Sequence[Article]) -> TypeModel | None:
    """Return the model of publication types, or None if too few `articles` give any."""
    data = folds.data
    known = np.array([article.publication_types is not None for article in articles])
    uses = np.bincount(type_labels(articles, list(TYPES)).columns, minlength=len(TYPES))
    ids = [ui for ui, count in zip(TYPES, uses, strict=True) if count >= _MIN_EXAMPLES]
    if not ids or not (known & (folds.members < len(folds.stages))).any():
        return None
    labels, chosen = type_labels(articles, ids), np.flatnonzero(known)
    parts = (data.batch.take(chosen[i : i + _PART]) for i in range(0, len(chosen), _PART))
    phrases = Rows.stack([phrase_hashes(b.articles, data.analyzer.tokens(b)) for b in parts])
    truth = labels.take(chosen).to_scipy(len(ids)).toarray() > 0
    cues = [CUES.get(ui, "") for ui in ids]

    def fit_without(fold: int | None) -> Wording:
        others = np.flatnonzero(folds.members[chosen] != fold)
        return Wording.fit(phrases.take(others), truth[others], cues, _PHRASES)

    whole, *partial = map_in_order(fit_without, [None, *range(len(folds.stages))], cores())
    places = {ui: place for place, ui in enumerate(TELLING_HEADINGS, 1)}
    telling = np.array([places.get(ui, 0) for ui in data.vocabulary.ids], np.uint8)

    def collect(chunk: Chunk) -> Examples:
        headings = run_stages(folds.stages[chunk.fold], chunk.batch).scored
        own = phrase_hashes(chunk.batch.articles, data.analyzer.tokens(chunk.batch))
        found = candidate_types(partial[chunk.fold], telling, chunk.batch, own, headings)
        weights = np.sqrt(data.weights[chunk.articles]) * _is_fair(chunk, articles, 1991)
        is_true = found.within(labels.take(chunk.articles))
        return Examples(compact(found.values), found.columns, is_true, weights[found.row_indices()])

    examples = Examples.join(folds.map(collect, "Learning publication types", known))
    network = Network.fit(examples, len(ids), _TYPES, data.seed)
    thresholds = np.full((len(ids), 2), _TYPE_THRESHOLD, np.float32)
    return TypeModel(np.array(ids), whole, telling, network, thresholds)


def fit_concepts(folds: Folds, articles: Sequence[Article]) -> ConceptModel | None:
    """Return the model of supplementary concepts, or None if too few `articles` give any."""
    data, terms = folds.data, folds.data.analyzer.concepts
    known = np.array([article.concepts is not None for article in articles])
    if terms is None or not (known & (folds.members < len(folds.stages))).any():
        return None
    labels = concept_labels(articles, terms.table)
    if len(labels.columns) < _MIN_EXAMPLES:
        return None
    is_recent = np.array([(a.year or _CONCEPTS_SINCE) >= _CONCEPTS_SINCE for a in articles])
    teaches = known & is_recent if (known & is_recent).any() else known

    def fit_without(fold: int | None) -> ConceptUsage:
        sides = (np.flatnonzero(s & (folds.members != fold)) for s in (teaches, ~teaches))
        return ConceptUsage.fit(data, labels, *sides)

    whole, *partial = map_in_order(fit_without, [None, *range(len(folds.stages))], cores())

    def collect(chunk: Chunk) -> Examples:
        headings = run_stages(folds.stages[chunk.fold], chunk.batch).scored
        found = partial[chunk.fold].candidates(terms.table, chunk.batch, headings)
        # A later file brings concepts that no training article has, however common they become.
        rng = np.random.default_rng([data.seed, chunk.articles[0]])
        forget_usage(found.values, rng.random(len(found.columns)) < _AS_IF_NEW)
        weights = np.sqrt(data.weights[chunk.articles]) * _is_fair(chunk, articles, _CONCEPTS_SINCE)
        return Examples(
            compact(found.values),
            groups(terms.table, found.columns),
            found.within(labels.take(chunk.articles)),
            weights[found.row_indices()],
        )

    examples = Examples.join(folds.map(collect, "Learning supplementary concepts", known))
    network = Network.fit(examples, GROUPS, _CONCEPTS, data.seed)
    return ConceptModel(whole, network, np.full(2, _CONCEPT_THRESHOLD, np.float32))


def _is_fair(chunk: Chunk, articles: Sequence[Article], since: int) -> np.ndarray:
    """An article without a year is taken for new, so an old one shown so hardly counts."""
    pairs = zip(chunk.batch.articles, chunk.articles.tolist(), strict=True)
    is_hidden = [not shown.year and (articles[i].year or since) < since for shown, i in pairs]
    return np.where(is_hidden, 0.01, 1)


def tuned_types(
    model: TypeModel, batch: Batch, scored: Rows, articles: Sequence[Article]
) -> TypeModel:
    """Return the model with thresholds for these validation articles, whose types it scored.

    A type beyond the main ones is assigned only if it was right there more often than wrong.
    """
    ids = model.ids.tolist()
    known = np.array([article.publication_types is not None for article in articles])
    truth, is_main = type_labels(articles, ids), np.isin(ids, list(MAIN_TYPES))
    main = scored.where(is_main[scored.columns]), truth.where(is_main[truth.columns])
    thresholds = np.tile(_thresholds(*main, batch, known, _TYPE_THRESHOLD), (len(ids), 1))
    for kind in (WHOLE, TITLE):
        among = np.flatnonzero(known & (batch.shapes == kind))
        assigned = scored.where(scored.values >= _OTHER_TYPE_THRESHOLD).take(among)
        right = np.bincount(assigned.columns, assigned.within(truth.take(among)), len(ids))
        total = np.bincount(assigned.columns, minlength=len(ids))
        is_proven = (total >= _MIN_ASSIGNED) & ((right + 1) / (total + 3) > 0.5)
        thresholds[~is_main, kind] = np.where(is_proven, _OTHER_TYPE_THRESHOLD, np.inf)[~is_main]
    return replace(model, thresholds=thresholds)


def tuned_concepts(
    model: ConceptModel,
    table: ConceptTable,
    batch: Batch,
    scored: Rows,
    articles: Sequence[Article],
) -> ConceptModel:
    """Return the model with thresholds for these validation articles, whose concepts it scored."""
    known = np.array([article.concepts is not None for article in articles])
    truth = concept_labels(articles, table)
    return replace(model, thresholds=_thresholds(scored, truth, batch, known, _CONCEPT_THRESHOLD))


def _thresholds(
    scored: Rows, truth: Rows, batch: Batch, known: np.ndarray, untuned: float
) -> np.ndarray:
    """Those for a good F1, with and without an abstract."""
    thresholds = np.full(2, untuned, np.float32)
    for kind in (WHOLE, TITLE):
        among = np.flatnonzero(known & (batch.shapes == kind))
        own, true = scored.take(among), truth.take(among)
        if len(true.columns) >= _MIN_TUNING:
            # A few hundred labels place the best threshold only roughly, so it moves halfway.
            best = best_threshold(own.values, own.within(true), len(true.columns))
            thresholds[kind] = (best + untuned) / 2
    return thresholds
