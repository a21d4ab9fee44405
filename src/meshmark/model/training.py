"""From labelled articles and a vocabulary to a model folder."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from meshmark.article import Article
from meshmark.corpus.shards import Tally
from meshmark.corpus.shift import heading_shares, population_of
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import TrainingSet
from meshmark.formats.input import Deletion
from meshmark.jobs.local import single_threaded_blas
from meshmark.jobs.resuming import exclusive
from meshmark.jobs.workers import Workers, workers_at
from meshmark.mesh import Vocabulary
from meshmark.mesh.labels import label_matrix
from meshmark.model import folder as layout
from meshmark.model.articles import require_enough, set_aside
from meshmark.model.card import model_card
from meshmark.model.census import Census, count_shard
from meshmark.model.crossfit import Folds, fit_rankers
from meshmark.model.detailing import fit_details
from meshmark.model.fitting import FoldSettings, Source, fit_sources, local_workers
from meshmark.model.model import Model, Scorer
from meshmark.model.recipe import BLEND, Recipe
from meshmark.model.registry import evidence_class, find_recipe, recipe_settings
from meshmark.model.tuning import tune
from meshmark.model.workspace import Workspace, release
from meshmark.progress import Progress, silent
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.stages import FittedStage
from meshmark.store import Stored
from meshmark.text.analyzer import TITLE_ONLY

Records = Iterable[Article | Deletion]


def train(
    articles: Records,
    vocabulary: Vocabulary,
    folder: str | Path,
    *,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    valid: Records | None = None,
    counts: Mapping[str, float] | None = None,
    seed: int = 0,
    workdir: Path | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> layout.Manifest:
    """Train a model and write it to `folder`, which may hold an earlier model and nothing else.

    `counts` gives the articles with each descriptor id in the population to be indexed. A run
    with the same `workdir` as a killed one goes on from its checkpoints. `cluster` is the address
    of a Dask scheduler.
    """
    folder, plan = Path(folder), find_recipe(recipe)
    parts = recipe_settings(plan, settings or {})
    layout.check_replaceable(folder)
    layout.check_size(vocabulary)
    population, tally = population_of(counts, vocabulary), Tally()
    with _scratch(folder, workdir) as scratch, workers_at(cluster) as remote:
        shards, held_out = set_aside(
            articles, valid, vocabulary, scratch, parts["corpus"].shard, seed, tally, progress
        )
        progress("Analysing the text", 0, 1)
        workspace = Workspace.create(
            scratch.parent, shards, vocabulary, population, parts["features"], seed
        )
        data, kept, _, unreadable = workspace.load(0)
        require_enough(len(data.batch), tally, unreadable)
        count_shard(workspace, 0)  # while it is loaded
        data, held_out = _with_validation(data, held_out, tally)
        data = replace(data, workdir=workspace.folder, progress=progress)
        details = DetailLabels.of(shards.read(0, headings=True).articles, vocabulary).take(kept)
        progress("Analysing the text", 1, 1)

        with single_threaded_blas():  # also keeps the result the same on any number of cores
            workers = remote or local_workers(workspace)
            stages, folds = _fit_stages(workspace, data, plan, parts, workers)
            detailer = fit_details(folds, details) if folds else None
            scorer = Scorer(stages, np.array([d.indexable for d in vocabulary.descriptors]))
            progress("Tuning on the validation articles", 0, 1)
            blend = plan.stages[-1].ranker == BLEND
            cut, scores = tune(scorer, detailer, data, held_out, parts["cut"], blend)
            progress("Tuning on the validation articles", 1, 1)
        census = Census.of(workspace, len(vocabulary))

    summary = _summary(census, tally) | {
        "with_major_topics": int(details.known.sum()),
        "validation_articles": len(held_out),
        "validation_held_out": valid is None,
        "weighted_to_counts": counts is not None,
        "seed": seed,
    }
    manifest = layout.Manifest(
        recipe, [asdict(stage) for stage in plan.stages],
        {name: asdict(part) for name, part in parts.items()}, vocabulary.year, summary, scores,
    )  # fmt: skip
    own = census.frequency / census.articles
    model = Model(manifest, vocabulary, census.frequency, data.analyzer, scorer, cut, detailer)
    model.write(
        folder, model_card(manifest, vocabulary, own, heading_shares(own, population)), census.pmids
    )
    return manifest


@contextmanager
def _scratch(folder: Path, workdir: Path | None) -> Iterator[Path]:
    """A place for this process's copy of the articles, inside the folder for checkpoints."""
    if workdir is None:  # beside the model, since the system's folder may be small or in memory
        nearest = next(parent for parent in folder.absolute().parents if parent.exists())
        with (
            TemporaryDirectory(prefix=".meshmark-", dir=nearest) as temporary,
            _scratch(folder, Path(temporary)) as scratch,
        ):
            yield scratch
        return
    # Each process of `accelerate launch` reads the articles for itself.
    scratch = workdir.resolve() / f"articles-{os.environ.get('RANK', 0)}"
    workdir.mkdir(parents=True, exist_ok=True)
    with exclusive(lock := scratch.with_suffix(".lock"), folder):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            yield scratch
        finally:
            release()
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):  # it stays if it holds checkpoints
                lock.unlink()
                workdir.rmdir()


def _with_validation(
    data: TrainingSet, articles: list[Article], tally: Tally
) -> tuple[TrainingSet, list[Article]]:
    batch = data.analyzer.analyze(articles)
    kept = np.flatnonzero(batch.status <= TITLE_ONLY)
    if not len(kept):
        raise MeshmarkError("none of the validation articles has English text")
    tally.skipped["without English text"] += len(articles) - len(kept)
    articles = [articles[i] for i in kept]
    labels = label_matrix((article.headings for article in articles), data.vocabulary)[0]
    return replace(data, valid=(batch.take(kept), labels)), articles


def _fit_stages(
    workspace: Workspace,
    data: TrainingSet,
    recipe: Recipe,
    settings: Mapping[str, Any],
    workers: Workers,
) -> tuple[list[FittedStage], Folds | None]:
    ranked = recipe.stages[: recipe.crossfitted]
    names = [name for stage in recipe.stages for name in stage.evidence]
    # A network has checkpoints and a loop over the shards of its own, and runs in this process.
    networks = [name for name in names if not issubclass(evidence_class(name), Stored)]
    sources = [
        Source(name, settings[name], any(name in stage.evidence for stage in ranked))
        for name in names
        if name not in networks
    ]
    fitted = {name: evidence_class(name).fit(data, settings[name]) for name in networks}
    plan = settings.get("folds", FoldSettings())
    whole, partial = fit_sources(workspace, sources, plan, workers, data.progress)
    release()
    stages = [FittedStage.of(stage.evidence, whole | fitted, stage.keep) for stage in recipe.stages]
    if not ranked:
        return stages, None
    without = [[FittedStage.of(s.evidence, own, s.keep) for s in ranked] for own in partial]
    folds = Folds(data, plan.members(data), plan, without)
    fit_rankers(stages, folds, ranked, settings, workspace)
    return stages, folds


def _summary(census: Census, tally: Tally) -> dict[str, Any]:
    tally.skipped["without English text"] += census.unreadable
    return {
        "articles": census.articles,
        "headings_seen": int((census.frequency > 0).sum()),
        "headings_per_article": round(float(census.frequency.sum()) / census.articles, 1),
        "decades": dict(sorted(census.decades.items())),
        "skipped": dict(+tally.skipped),
        "unknown_headings": tally.unknown.total(),
        "commonest_unknown_headings": dict(tally.unknown.most_common(10)),
    }
