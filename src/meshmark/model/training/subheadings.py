"""Training the choice of major topics and subheadings, on the records that have them."""

from dataclasses import replace

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.jobs.local import cores, map_in_order
from meshmark.model.scorer import Scores, title_only
from meshmark.model.training.rankers import Chunk, Folds
from meshmark.ranking.cut import best_threshold
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.details import CONSIDERED, DetailModel
from meshmark.ranking.network import Examples, Network, NetworkSettings, compact
from meshmark.ranking.qualifiers import BARE, QualifierEvidence
from meshmark.ranking.stages import run_stages
from meshmark.text.analyzer import Batch

_MIN_ARTICLES = 50
_MAJOR = NetworkSettings(first=32, second=16, own=300, epochs=4, batch=512)
_QUALIFIERS = NetworkSettings(first=32, second=16, epochs=4)
_UNTUNED = np.array([[0.3, 0.3], [0.2, 0.2]], np.float32)


def fit_details(folds: Folds, labels: DetailLabels) -> DetailModel | None:
    """Return the model of major topics and subheadings, or None if too few articles give them."""
    data = folds.data
    held_out = labels.known & (folds.members < len(folds.stages))
    if held_out.sum() < _MIN_ARTICLES or not len(labels.major.columns) + len(labels.pairs.columns):
        return None

    def fit_without(fold: int | None) -> QualifierEvidence:
        return QualifierEvidence.fit(data, labels.only(folds.members != fold))

    whole, *partial = map_in_order(fit_without, [None, *range(len(folds.stages))], cores())

    def likely_headings(chunk: Chunk) -> tuple[Rows, np.ndarray, np.ndarray]:
        scored, _, features = run_stages(folds.stages[chunk.fold], chunk.batch)
        keep = scored.values >= CONSIDERED
        likely = scored.where(keep)
        return likely, features[keep], likely.within(data.labels.take(chunk.articles))

    def for_major(chunk: Chunk) -> Examples:
        likely, features, is_true = likely_headings(chunk)
        table = np.hstack([features, partial[chunk.fold].read(chunk.batch, likely)[0]])
        targets = likely.within(labels.major.take(chunk.articles))
        weights = np.sqrt(data.weights[chunk.articles])[likely.row_indices()]
        return Examples(
            compact(table[is_true]), likely.columns[is_true], targets[is_true], weights[is_true]
        )

    def for_qualifiers(chunk: Chunk) -> Examples:
        likely, features, is_true = likely_headings(chunk)
        facts, changes = partial[chunk.fold].read(chunk.batch, likely)
        probabilities = sigmoid(major.logits(np.hstack([features, facts]), likely.columns))
        proposed = partial[chunk.fold].propose(likely, facts, changes, probabilities)
        pairs = _pairs(likely, proposed, len(labels.names))
        targets, keep = (
            pairs.within(labels.pairs.take(chunk.articles)),
            is_true[proposed.row_indices()],
        )
        weights = np.sqrt(data.weights[chunk.articles])[pairs.row_indices()]
        return Examples(
            compact(proposed.values[keep]), proposed.columns[keep], targets[keep], weights[keep]
        )

    examples = Examples.join(folds.map(for_major, "Learning major topics", labels.known))
    major = Network.fit(examples, len(data.vocabulary), _MAJOR, data.seed)
    examples = Examples.join(folds.map(for_qualifiers, "Learning subheadings", labels.known))
    qualifiers = Network.fit(examples, max(len(labels.names), 1), _QUALIFIERS, data.seed)
    bare = np.isin(data.vocabulary.ids, BARE)
    return DetailModel(whole, major, qualifiers, np.array(labels.names, str), bare, _UNTUNED)


def with_thresholds(
    details: DetailModel, batch: Batch, scores: Scores, assigned: np.ndarray, labels: DetailLabels
) -> DetailModel:
    """Return the model with thresholds that suit these validation articles' assigned headings."""
    thresholds = details.thresholds.copy()
    keep = scores.scored.values >= CONSIDERED
    likely = scores.scored.where(keep)
    major, qualifiers = details.score(batch, likely, scores.features[scores.origins[keep]])
    pairs = _pairs(likely, qualifiers, len(labels.names))
    cases = (
        (likely._replace(values=major).where(assigned[keep]), labels.major),
        (pairs.where(assigned[keep][qualifiers.row_indices()]), labels.pairs),
    )
    for kind in (0, 1):
        articles = np.flatnonzero(labels.known & (title_only(batch) == kind))
        for row, (scored, truth) in enumerate(cases if len(articles) >= _MIN_ARTICLES else ()):
            scored, truth = scored.take(articles), truth.take(articles)
            thresholds[row, kind] = best_threshold(
                scored.values, scored.within(truth), len(truth.columns)
            )
    return replace(details, thresholds=thresholds)


def _pairs(likely: Rows, qualifiers: Rows, kinds: int) -> Rows:
    """Subheadings by article instead of by heading, numbered as in `DetailLabels.pairs`."""
    columns = likely.columns[qualifiers.row_indices()] * kinds + qualifiers.columns
    return Rows(qualifiers.indptr[likely.indptr], columns, qualifiers.values)
