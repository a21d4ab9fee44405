"""Calibrating and choosing the cuts, on the validation articles and on each of their shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.evidence.base import TrainingSet
from meshmark.mesh.labels import label_matrix
from meshmark.model.scorer import Scorer, Scores
from meshmark.model.training.labels import tuned_concepts, tuned_types
from meshmark.model.training.scope import tuned_scope
from meshmark.model.training.subheadings import with_thresholds
from meshmark.ranking.blend import Blend
from meshmark.ranking.calibration import Calibration
from meshmark.ranking.concepts import ConceptModel
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.count import PredictedCount
from meshmark.ranking.cut import Cut
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.details import DetailModel
from meshmark.ranking.publication_types import TypeModel
from meshmark.ranking.scope import ScopeModel
from meshmark.ranking.stages import FittedStage, run_stages, stage_score
from meshmark.recipes import Recipe
from meshmark.recipes.parts import BLEND
from meshmark.text.analyzer import ABSTRACT, TITLE, in_shape
from meshmark.text.phrases import phrase_hashes

_CHUNK = 256


class BesideHeadings(NamedTuple):
    """The models that follow the headings' scores, of those that the articles could teach."""

    details: DetailModel | None = None
    types: TypeModel | None = None
    concepts: ConceptModel | None = None
    scope: ScopeModel | None = None


class Tuned(NamedTuple):
    scorer: Scorer
    cut: Cut
    beside: BesideHeadings
    measures: dict[str, float]  # on the validation articles


def tune(
    stages: Sequence[FittedStage],
    beside: BesideHeadings,
    data: TrainingSet,
    articles: list[Article],
    recipe: Recipe,
    settings: Mapping[str, Any],
) -> Tuned:
    """Return a finished scorer, its cut and the other models, given validation `articles`."""
    vocabulary, given = data.vocabulary, np.arange(len(articles))
    whole = [article for article in articles if article.title and article.abstract]
    articles = articles + [in_shape(a, shape) for shape in (TITLE, ABSTRACT) for a in whole]
    batch = data.analyzer.analyze(articles)
    labels = label_matrix((article.headings for article in articles), vocabulary)[0]
    kinds = batch.kinds
    parts = np.array_split(np.arange(len(batch)), len(batch) // _CHUNK + 1)
    chunks = [batch.take(part) for part in parts]

    *earlier, last = stages
    tables = [last.table(chunk, run_stages(earlier, chunk)) for chunk in chunks]
    if recipe.stages[-1].ranker == BLEND:
        blend = _blend(last, len(earlier), Rows.stack(tables).take(given), labels, data)
        last = replace(last, ranker=blend)
    found = [last.select(table) for table in tables]
    logits = Rows.stack([part.scored._replace(values=part.logits) for part in found])
    scorer = Scorer(
        (*earlier, last),
        indexable=np.array([descriptor.indexable for descriptor in vocabulary.descriptors]),
        calibration=Calibration.fit(logits, kinds, labels, len(vocabulary))
        if last.ranker
        else None,
        consistency=Consistency.build(vocabulary).fitted_to(data.labels) if last.ranker else None,
        count=PredictedCount.fit(data, settings["count"]) if recipe.cuts_at_count else None,
    )

    finished = list(map(scorer.finish, chunks, found))
    scored = Rows.stack([part.scored for part in finished])
    cut = Cut.fit(scored, kinds, labels, len(vocabulary), settings["cut"])
    if scorer.consistency and settings["cut"].threshold is None:
        cut = cut.wary_of(scorer.consistency.organisms[0], scored, kinds, labels)
    assigned = cut.assigns(scored, kinds)
    if scorer.consistency:
        assigned = scorer.consistency.without_orphans(scored, assigned)
    details, types, concepts, scope = beside
    phrases = phrase_hashes(batch.articles, data.analyzer.tokens(batch))
    if scope:
        scope = tuned_scope(scope, batch, phrases, scored)
    if types:
        of_types = types.score(batch, phrases, scored)
        types = tuned_types(types, batch, of_types, articles)
    if concepts and data.analyzer.concepts:
        table = data.analyzer.concepts.table
        of_concepts, _ = concepts.score(table, batch, scored)
        concepts = tuned_concepts(concepts, table, batch, of_concepts, articles)
    if details:
        features = np.concatenate([part.features[part.origins] for part in finished])
        scores = Scores(scored, features, np.arange(len(features)))
        known = DetailLabels.from_articles(articles, vocabulary, details.names.tolist())
        details = with_thresholds(details, batch, scores, assigned, known)

    measures = _micro_averages(scored.where(assigned), labels, given, "")
    if len(titles := np.flatnonzero(batch.shapes == TITLE)):
        measures |= _micro_averages(scored.where(assigned), labels, titles, "title_only_")
    return Tuned(scorer, cut, BesideHeadings(details, types, concepts, scope), measures)


def _blend(stage: FittedStage, depth: int, table: Rows, labels: Rows, data: TrainingSet) -> Blend:
    """The blend reads the earlier stage's score, and the first column of each of its sources."""
    columns = [stage.columns.index(stage_score(depth)), *(s.start for s in stage.spans.values())]
    examples = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
    return Blend.fit(table, labels, columns, examples)


def _micro_averages(
    assigned: Rows, labels: Rows, articles: np.ndarray, prefix: str
) -> dict[str, float]:
    chosen, truth = assigned.take(articles), labels.take(articles)
    hits = int(chosen.within(truth).sum())
    values = {
        "precision": hits / max(len(chosen.columns), 1),
        "recall": hits / len(truth.columns),
        "f1": 2 * hits / (len(chosen.columns) + len(truth.columns)),
    }
    return {f"{prefix}micro_{name}": round(value, 4) for name, value in values.items()}
