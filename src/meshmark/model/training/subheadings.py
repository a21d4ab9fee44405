"""Training the choice of major topics and subheadings, on the records that have them."""

from dataclasses import replace

import numpy as np

from meshmark.arrays.kernels import sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.jobs.local import cores, map_in_order
from meshmark.model.scorer import Scores
from meshmark.model.training.new_headings import new_headings
from meshmark.model.training.rankers import Chunk, Folds
from meshmark.ranking.cut import best_threshold, threshold_reaching
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.details import CONSIDERED, DetailModel, kinds_of
from meshmark.ranking.network import Examples, Network, NetworkSettings, compact
from meshmark.ranking.qualifiers import BARE, QualifierEvidence
from meshmark.ranking.rules import HeadingRules
from meshmark.ranking.stages import run_stages
from meshmark.text.analyzer import ABSTRACT, Batch

_MIN_ARTICLES, _MIN_ERA = 50, 300
_MAJOR = NetworkSettings(first=32, second=16, own=300, epochs=4, batch=512)
_QUALIFIERS = NetworkSettings(first=32, second=16, epochs=4)
_UNTUNED = np.array([[0.3] * 4, [0.25, 0.3] * 2], np.float32)
_BOTH_MAJOR = 0.6  # until it is tuned
_PRECISIONS = 0.425, 0.46  # that subheadings must reach, with and without an abstract
_MARGIN = 0.85  # of NLM's own rate of starring relatives, since validation measures it roughly
_HIGHEST_THRESHOLD = 0.5


def fit_details(folds: Folds, labels: DetailLabels) -> DetailModel | None:
    """Return the model of major topics and subheadings, or None if too few articles give them."""
    # New headings were mostly labelled by their mentions, which say nothing of these.
    is_new = new_headings(folds.data.vocabulary)[folds.data.labels.columns]
    data = replace(folds.data, labels=folds.data.labels.where(~is_new))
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
    names, rules = np.array(labels.names, str), HeadingRules.build(data.vocabulary, _BOTH_MAJOR)
    return DetailModel(whole, major, qualifiers, names, bare, _UNTUNED, rules)


def with_thresholds(
    details: DetailModel, batch: Batch, scores: Scores, assigned: np.ndarray, labels: DetailLabels
) -> DetailModel:
    """Return the model with thresholds that suit these validation articles' assigned headings."""
    thresholds = details.thresholds.copy()
    keep = scores.scored.values >= CONSIDERED
    likely = scores.scored.where(keep)
    major, qualifiers = details.score(batch, likely, scores.features[scores.origins[keep]])
    pairs = _pairs(likely, qualifiers, len(labels.names))
    major, pairs = (
        major.where(assigned[keep]),
        pairs.where(assigned[keep][qualifiers.row_indices()]),
    )
    # An abstract without its title repeats an article, and takes the thresholds of a whole one.
    kinds, labels = kinds_of(batch), labels.only(batch.shapes != ABSTRACT)
    for kind in range(thresholds.shape[1]):
        among = np.flatnonzero(labels.known & (kinds == kind))
        if len(among) < _MIN_ERA:  # then both eras are tuned together
            among = np.flatnonzero(labels.known & (kinds % 2 == kind % 2))
        if len(among) < _MIN_ARTICLES:
            continue
        for row, (scored, truth) in enumerate(((major, labels.major), (pairs, labels.pairs))):
            scored, truth = scored.take(among), truth.take(among)
            is_true = scored.within(truth)
            thresholds[row, kind] = best_threshold(scored.values, is_true, len(truth.columns))
        # A subheading is an assertion, so the best F1 is not enough.
        level = threshold_reaching(scored.values, is_true, _PRECISIONS[kind % 2])
        thresholds[1, kind] = max(thresholds[1, kind], min(level, _HIGHEST_THRESHOLD))
    details = replace(details, thresholds=thresholds)
    starred = major.where(major.values >= thresholds[0, kinds[major.row_indices()]])
    eras = [np.flatnonzero(labels.known & (kinds == kind)) for kind in (0, 2)]
    if (rules := details.rules) and (eras := [era for era in eras if len(era) >= _MIN_ARTICLES]):
        level = max(_both_major(rules, starred.take(era), labels.major.take(era)) for era in eras)
        details = replace(details, rules=replace(rules, both_major=level))
    return details


def _both_major(rules: HeadingRules, starred: Rows, truth: Rows) -> float:
    """The level above which a broader and a narrower heading are starred less often than by NLM."""
    allowed = int(_MARGIN * len(np.unique(truth.row_indices()[rules.has_likelier_relative(truth)])))
    seconds = starred.where(rules.has_likelier_relative(starred))
    levels = np.zeros(starred.height + 1)
    np.maximum.at(levels, seconds.row_indices(), seconds.values)
    return float(np.sort(levels)[::-1][allowed] + 1e-6)


def _pairs(likely: Rows, qualifiers: Rows, kinds: int) -> Rows:
    """Subheadings by article instead of by heading, numbered as in `DetailLabels.pairs`."""
    columns = likely.columns[qualifiers.row_indices()] * kinds + qualifiers.columns
    return Rows(qualifiers.indptr[likely.indptr], columns, qualifiers.values)
