"""Calibrating and choosing the cuts, on the validation articles and on their titles alone."""

from dataclasses import replace

import numpy as np

from meshmark.article import Article
from meshmark.evidence.base import TrainingSet
from meshmark.mesh.labels import label_matrix
from meshmark.model.detailing import tune_details
from meshmark.model.model import Scorer, Scores, title_only
from meshmark.ranking.blend import Blend
from meshmark.ranking.calibration import Calibration
from meshmark.ranking.consistency import Consistency
from meshmark.ranking.cut import Cut, CutSettings
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.details import Details
from meshmark.ranking.stages import run_stages
from meshmark.sparse import Rows

_CHUNK = 256


def tune(
    scorer: Scorer,
    details: Details | None,
    data: TrainingSet,
    articles: list[Article],
    settings: CutSettings,
    blend: bool,
) -> tuple[Cut, dict[str, float]]:
    """Complete `scorer` and `details`; give the cut, and the scores that it reaches."""
    given = len(articles)
    articles = articles + [replace(a, abstract="") for a in articles if a.title and a.abstract]
    batch = data.analyzer.analyze(articles)
    labels = label_matrix((a.headings for a in articles), data.vocabulary)[0]
    kinds = title_only(batch)
    chunks = [
        batch.take(part) for part in np.array_split(np.arange(len(batch)), len(batch) // _CHUNK + 1)
    ]

    *earlier, last = scorer.stages
    tables = [last.table(chunk, run_stages(earlier, chunk)) for chunk in chunks]
    if blend:
        table = Rows.stack(tables)
        sizes = [len(source.columns) for source in last.sources.values()]
        examples = np.bincount(data.labels.columns, minlength=len(data.vocabulary))
        last.ranker = Blend.fit(table.take(np.arange(given)), labels, sizes, examples)
    found = [last.select(table) for table in tables]
    if last.ranker:
        logits = Rows.stack([part.scored._replace(values=part.logits) for part in found])
        scorer.calibration = Calibration.fit(logits, kinds, labels, len(data.vocabulary))
        scorer.consistency = Consistency.build(data.vocabulary)

    parts = list(map(scorer.finish, chunks, found))
    scored = Rows.stack([part.scored for part in parts])
    cut = Cut.fit(scored, kinds, labels, len(data.vocabulary), settings)
    assigned = cut.assigns(scored, kinds)
    if details:
        features = np.concatenate([part.features[part.origins] for part in parts])
        known = DetailLabels.of(articles, data.vocabulary, details.names.tolist())
        tune_details(
            details, batch, Scores(scored, features, np.arange(len(features))), assigned, known
        )

    def scores(which: np.ndarray, prefix: str) -> dict[str, float]:
        chosen, truth = scored.where(assigned).take(which), labels.take(which)
        hits, sizes = int(chosen.within(truth).sum()), (len(chosen.columns), len(truth.columns))
        values = {
            "precision": hits / max(sizes[0], 1),
            "recall": hits / sizes[1],
            "f1": 2 * hits / sum(sizes),
        }
        return {f"{prefix}micro_{name}": round(value, 4) for name, value in values.items()}

    titles = np.flatnonzero(kinds)
    alone = scores(titles, "title_only_") if len(titles) else {}
    return cut, scores(np.arange(given), "") | alone
