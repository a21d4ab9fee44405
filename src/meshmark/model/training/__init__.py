"""From labelled articles and a vocabulary to a model folder."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from meshmark.article import Article
from meshmark.corpus.shards import Tally
from meshmark.corpus.weighting import heading_shares, population_counts
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import TrainingSet
from meshmark.formats.input import Deletion
from meshmark.jobs.local import cores, single_threaded_blas
from meshmark.jobs.progress import Progress, silent
from meshmark.jobs.resuming import exclusive
from meshmark.jobs.workers import Threads, Workers, workers_at
from meshmark.mesh import Vocabulary
from meshmark.mesh.concepts import Concept
from meshmark.mesh.labels import label_matrix
from meshmark.model import folder as layout
from meshmark.model.model import Model
from meshmark.model.scorer import assemble
from meshmark.model.training.calibration import BesideHeadings, tune
from meshmark.model.training.card import model_card
from meshmark.model.training.holdout import holdout_for
from meshmark.model.training.labels import fit_concepts, fit_types
from meshmark.model.training.rankers import fit_rankers
from meshmark.model.training.scope import MOST_EXAMPLES, check_examples, fit_scope
from meshmark.model.training.sources import fit_sources
from meshmark.model.training.split import require_enough, set_aside
from meshmark.model.training.statistics import CorpusStatistics
from meshmark.model.training.subheadings import fit_details
from meshmark.model.training.workspace import Workspace
from meshmark.ranking.detail_labels import DetailLabels
from meshmark.ranking.stages import FittedStage
from meshmark.recipes import Recipe, find_recipe
from meshmark.recipes.settings import FoldSettings, recipe_settings
from meshmark.text.analyzer import TITLE_ONLY

Records = Iterable[Article | Deletion]


def train(
    articles: Records,
    vocabulary: Vocabulary,
    folder: str | Path,
    *,
    concepts: Sequence[Concept] = (),
    out_of_scope: Iterable[Article] = (),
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

    It returns the model's manifest. With `concepts` from `read_concepts`, the model assigns those
    too, and with `out_of_scope`, which are texts that are not biomedical, it gives such texts no
    headings. `settings` changes the recipe's, as in {"linear.cost": 0.5},
    and `valid` gives the articles to tune on. `counts` gives the articles with each descriptor id
    in the population to be indexed. A run with the same `workdir` as a killed one goes on from its
    checkpoints. `cluster` is the address of a Dask scheduler.
    """
    folder, plan = Path(folder), find_recipe(recipe)
    parts = recipe_settings(plan, settings or {})
    others = list(islice(out_of_scope, MOST_EXAMPLES))
    check_examples(others)
    if (concepts or others) and not plan.cross_fitted:
        raise MeshmarkError(f"the recipe {recipe} has no ranker, to learn concepts or scope with")
    layout.check_replaceable(folder)
    layout.check_size(vocabulary)
    population, tally = population_counts(counts, vocabulary), Tally()
    with _scratch(folder, workdir) as scratch, workers_at(cluster) as remote:
        shards, held_out = set_aside(
            articles, valid, vocabulary, scratch, parts["corpus"].shard, seed, tally, progress
        )
        progress("Analysing the text", 0, 1)
        workspace = Workspace.create(
            scratch.parent, shards, vocabulary, concepts, population, parts["features"], seed
        )
        first = workspace.shard(0)
        require_enough(len(first.data.batch), tally, first.unreadable)
        data, held_out = _with_validation(first.data, held_out, tally)
        data = replace(
            data, workdir=workspace.folder, progress=progress, loaders=workspace.loaders()
        )
        indexed = _indexing_only(shards.read(0, headings=True).articles, first.kept)
        progress("Analysing the text", 1, 1)
        with single_threaded_blas():  # also keeps the result the same on any number of cores
            stages, beside = _fit(workspace, data, indexed, others, plan, parts, remote)
            progress("Tuning on the validation articles", 0, 1)
            tuned = tune(stages, beside, data, held_out, plan, parts)
            progress("Tuning on the validation articles", 1, 1)
        statistics = CorpusStatistics.from_shards(workspace, len(vocabulary))

    summary = _summary(statistics, tally) | {
        "with_major_topics": sum(any(h.major is not None for h in a.headings) for a in indexed),
        "with_publication_types": sum(a.publication_types is not None for a in indexed),
        "with_concepts": sum(a.concepts is not None for a in indexed),
        "publication_types": tuned.beside.types.names if tuned.beside.types else [],
        "concepts": len(data.analyzer.concepts.table)
        if tuned.beside.concepts and data.analyzer.concepts
        else 0,
        "out_of_scope_examples": len(others),
        "validation_articles": len(held_out),
        "validation_held_out": valid is None,
        "weighted_to_counts": counts is not None,
        "seed": seed,
    }
    manifest = layout.Manifest(
        recipe=recipe,
        stages=[asdict(stage) for stage in plan.stages],
        settings={name: asdict(part) for name, part in parts.items()},
        mesh_year=vocabulary.year,
        training=summary,
        validation=tuned.measures,
    )
    frequency = statistics.frequency
    own = frequency / statistics.articles
    card = model_card(manifest, vocabulary, own, heading_shares(own, population))
    model = Model(
        manifest, vocabulary, frequency, data.analyzer, tuned.scorer, tuned.cut, *tuned.beside
    )
    model.write(folder, card, statistics.pmids)
    return layout.read_manifest(folder)


def _fit(
    workspace: Workspace,
    data: TrainingSet,
    indexed: Sequence[Article],
    out_of_scope: Sequence[Article],
    recipe: Recipe,
    settings: Mapping[str, Any],
    remote: Workers | None,
) -> tuple[Sequence[FittedStage], BesideHeadings]:
    """Fit all that learns from the training articles: sources, rankers and what follows them.

    `indexed` has the indexing of each article of `data`.
    """
    holdout = holdout_for(len(workspace.shards), settings.get("folds", FoldSettings()))
    workers = remote or Threads(min(cores(), holdout.most_threads))
    sources = fit_sources(workspace, data, recipe, settings, holdout, workers)
    if not recipe.cross_fitted:
        return assemble(recipe.stages, sources.whole, {}), BesideHeadings()
    rankers, folds = fit_rankers(workspace, data, recipe.cross_fitted, settings, sources.held_out)
    details = fit_details(folds, DetailLabels.from_articles(indexed, data.vocabulary))
    labels = fit_types(folds, indexed), fit_concepts(folds, indexed)
    beside = BesideHeadings(details, *labels, fit_scope(folds, out_of_scope))
    return assemble(recipe.stages, sources.whole, rankers), beside


def _indexing_only(articles: Sequence[Article], kept: np.ndarray) -> list[Article]:
    """The kept articles less their text, of which training has a copy."""
    return [replace(articles[i], title="", abstract="") for i in kept]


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


def _summary(statistics: CorpusStatistics, tally: Tally) -> dict[str, Any]:
    tally.skipped["without English text"] += statistics.unreadable
    return {
        "articles": statistics.articles,
        "headings_seen": int((statistics.frequency > 0).sum()),
        "headings_per_article": round(float(statistics.frequency.sum()) / statistics.articles, 1),
        "decades": dict(sorted(statistics.decades.items())),
        "skipped": dict(+tally.skipped),
        "unknown_headings": tally.unknown.total(),
        "commonest_unknown_headings": dict(tally.unknown.most_common(10)),
    }
