"""Training the rankers, on articles as sources see them that were fitted without them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from meshmark.evidence.base import TrainingSet
from meshmark.jobs.local import cores, map_in_order
from meshmark.model.scorer import assemble
from meshmark.model.training.sources import Sources
from meshmark.model.training.workspace import Workspace, fold_numbers, key
from meshmark.ranking.network import Examples, compact
from meshmark.ranking.stages import FittedStage, Ranker, run_stages
from meshmark.recipes.parts import ranker_class
from meshmark.recipes.recipe import Stage
from meshmark.recipes.settings import FoldSettings
from meshmark.text.analyzer import ABSTRACT, TITLE, WHOLE, Batch, in_shape

Result = TypeVar("Result")

_CHUNK = 512
_EASY = 0.04  # wrong candidates below this probability are sampled...
_MIN_SAMPLING = 0.15  # ...down to this rate
_FIRST_STAGE_ARTICLES = 30_000
_WEIGHT_POWER = 0.75  # full weights would leave the rankers too few articles that count


class Chunk(NamedTuple):
    """Held-out articles as the rankers are shown them."""

    fold: int
    articles: np.ndarray  # positions in the training set
    batch: Batch


@dataclass(frozen=True)
class Folds:
    data: TrainingSet
    members: np.ndarray  # each article's fold
    settings: FoldSettings
    stages: list[tuple[FittedStage, ...]]  # for each fold in use, fitted without it

    def map(self, work: Callable[[Chunk], Result], step: str, among: np.ndarray) -> list[Result]:
        """Run `work` over the held-out articles for which `among` is true."""
        jobs = list(self._jobs(among))

        def run(job: tuple[int, np.ndarray, np.ndarray, int]) -> Result:
            fold, chosen, anonymous, shape = job
            articles = [in_shape(self.data.batch.articles[i], shape) for i in chosen]
            articles = [
                replace(a, journal="", year=None, keywords=()) if hide else a
                for a, hide in zip(articles, anonymous, strict=True)
            ]
            return work(Chunk(fold, chosen, self.data.analyzer.analyze(articles)))

        results = []
        for result in map_in_order(run, jobs, cores()):
            results.append(result)
            self.data.progress(step, len(results), len(jobs))
        return results

    def _jobs(self, among: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, int]]:
        rng = np.random.default_rng(self.data.seed)
        batch = self.data.batch
        shown = {WHOLE: among}
        for shape, share in ((TITLE, self.settings.titles), (ABSTRACT, self.settings.abstracts)):
            shown[shape] = among & (rng.random(len(batch)) < share) & (batch.shapes == WHOLE)
        anonymous = rng.random(len(batch)) < self.settings.anonymous
        for fold in range(len(self.stages)):
            for shape, is_shown in shown.items():
                chosen = np.flatnonzero((self.members == fold) & is_shown)
                for start in range(0, len(chosen), _CHUNK):
                    part = chosen[start : start + _CHUNK]
                    yield fold, part, anonymous[part], shape


def fit_rankers(
    workspace: Workspace,
    data: TrainingSet,
    plan: Sequence[Stage],
    settings: Mapping[str, Any],
    held_out: Sequence[Sources],
) -> tuple[dict[str, Ranker], Folds]:
    """Return the rankers of these stages, and the folds with their finished stages.

    `held_out` has the sources as they were fitted without each fold that is in use.
    """
    rankers: dict[str, Ranker] = {}
    members = fold_numbers(data, settings["folds"].count)

    def folds() -> Folds:
        stages = [assemble(plan, sources, rankers) for sources in held_out]
        return Folds(data, members, settings["folds"], stages)

    def fit(depth: int, name: str) -> Any:
        is_last = depth == len(plan) - 1
        role = "ranker" if is_last else "first-stage ranker"
        examples = _examples(folds(), depth, is_last, role)
        step, headings = f"Training the {role}", len(data.vocabulary)
        kind = ranker_class(name)
        return kind.fit(examples, headings, settings[name], data.seed, data.progress, step)

    so_far: list[object] = [settings["folds"]]
    for depth, stage in enumerate(plan):
        so_far += [stage, *(settings[name] for name in stage.evidence)]
        if name := stage.ranker:
            so_far.append(settings[name])
            checkpoint = f"{name}-{key(so_far, len(plan))}"
            rankers[name] = workspace.load_or_fit(
                checkpoint, ranker_class(name), partial(fit, depth, name)
            )
    return rankers, folds()


def _examples(folds: Folds, depth: int, is_last: bool, role: str) -> Examples:
    data = folds.data

    def collect(chunk: Chunk) -> Examples:
        stages = folds.stages[chunk.fold]
        earlier = run_stages(stages[:depth], chunk.batch)
        rows = stages[depth].table(chunk.batch, earlier)
        is_true = rows.within(data.labels.take(chunk.articles))
        # Most candidates are plainly wrong. A weighted sample of those teaches as much.
        probability = (
            earlier.scored.values
            if depth and stages[depth - 1].ranker and len(earlier.logits) == len(is_true)
            else 2 * _EASY * _MIN_SAMPLING
        )
        rates = np.where(is_true, 1, np.clip(probability / _EASY, _MIN_SAMPLING, 1))
        kept = np.random.default_rng([data.seed, chunk.articles[0]]).random(len(is_true)) < rates
        weights = data.weights[chunk.articles][rows.row_indices()] ** _WEIGHT_POWER / rates
        return Examples(
            compact(rows.values[kept]),
            rows.columns[kept],
            is_true[kept],
            weights[kept].astype(np.float32),
            np.diff(rows.where(kept).indptr),
        )

    # A stage that only narrows the field needs fewer articles.
    stride = 1 if is_last else max(1, len(data.batch) // _FIRST_STAGE_ARTICLES)
    among = np.arange(len(data.batch)) % stride == 0
    return Examples.join(folds.map(collect, f"Gathering examples for the {role}", among))
