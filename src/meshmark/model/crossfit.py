"""Training the rankers, on articles as sources see them that were fitted without them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from meshmark.evidence.base import TrainingSet
from meshmark.jobs.local import cores, map_in_order
from meshmark.model.fitting import FoldSettings
from meshmark.model.recipe import Stage
from meshmark.model.registry import ranker_class
from meshmark.model.workspace import Workspace, key
from meshmark.ranking.network import Examples, compact
from meshmark.ranking.stages import FittedStage, run_stages
from meshmark.text.analyzer import TITLE_ONLY, Batch

Result = TypeVar("Result")

_CHUNK = 512
_EASY = 0.04  # wrong candidates below this chance are sampled...
_MIN_SAMPLING = 0.15  # ...down to this rate
_FIRST_STAGE_ARTICLES = 30_000
_TEMPER = 0.75  # full weights would leave the rankers too few articles that count


class Chunk(NamedTuple):
    """Held-out articles as the rankers are shown them."""

    fold: int
    articles: np.ndarray  # positions in the training set
    batch: Batch


@dataclass
class Folds:
    data: TrainingSet
    members: np.ndarray  # each article's fold
    settings: FoldSettings
    stages: list[list[FittedStage]]  # for each fold in use, fitted without it

    def map(self, work: Callable[[Chunk], Result], step: str, among: np.ndarray) -> list[Result]:
        """Run `work` over the held-out articles for which `among` is true."""
        jobs = list(self._jobs(among))

        def run(job: tuple[int, np.ndarray, np.ndarray, bool]) -> Result:
            fold, chosen, anonymous, titles = job
            articles = [self.data.batch.articles[i] for i in chosen]
            articles = [
                replace(a, journal="", year=None) if hide else a
                for a, hide in zip(articles, anonymous, strict=True)
            ]
            batch = self.data.analyzer.analyze(
                [replace(a, abstract="") for a in articles] if titles else articles
            )
            return work(Chunk(fold, chosen, batch))

        results = []
        for result in map_in_order(run, jobs, cores()):
            results.append(result)
            self.data.progress(step, len(results), len(jobs))
        return results

    def _jobs(self, among: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, bool]]:
        rng = np.random.default_rng(self.data.seed)
        batch = self.data.batch
        as_title = (rng.random(len(batch)) < self.settings.titles) & (batch.lengths[:, 0] > 0)
        as_title &= batch.status != TITLE_ONLY
        anonymous = rng.random(len(batch)) < self.settings.anonymous
        for fold in range(len(self.stages)):
            for titles in (False, True):
                chosen = np.flatnonzero((self.members == fold) & among & (as_title | (not titles)))
                for start in range(0, len(chosen), _CHUNK):
                    part = chosen[start : start + _CHUNK]
                    yield fold, part, anonymous[part], titles


def fit_rankers(
    whole: Sequence[FittedStage],
    folds: Folds,
    plan: Sequence[Stage],
    settings: Mapping[str, Any],
    workspace: Workspace,
) -> None:
    data = folds.data

    def fit(depth: int, name: str) -> Any:
        examples = _examples(folds, depth, depth == len(plan) - 1, name)
        step, headings = f"Training the {name}", len(data.vocabulary)
        kind = ranker_class(name)
        return kind.fit(examples, headings, settings[name], data.seed, data.progress, step)

    so_far: list[object] = [folds.settings]
    for depth, stage in enumerate(plan):
        so_far += [stage, *(settings[name] for name in stage.evidence)]
        if name := stage.ranker:
            so_far.append(settings[name])
            checkpoint = f"{name}-{key(so_far, len(plan))}"
            ranker = workspace.remembered(checkpoint, ranker_class(name), partial(fit, depth, name))
            for stages in (whole, *folds.stages):
                stages[depth].ranker = ranker


def _examples(folds: Folds, depth: int, last: bool, name: str) -> Examples:
    data = folds.data

    def collect(chunk: Chunk) -> Examples:
        stages = folds.stages[chunk.fold]
        earlier = run_stages(stages[:depth], chunk.batch)
        rows = stages[depth].table(chunk.batch, earlier)
        right = rows.within(data.labels.take(chunk.articles))
        # Most candidates are plainly wrong. A weighted sample of those teaches as much.
        chance = (
            earlier.scored.values
            if depth and stages[depth - 1].ranker and len(earlier.logits) == len(right)
            else 2 * _EASY * _MIN_SAMPLING
        )
        rates = np.where(right, 1, np.clip(chance / _EASY, _MIN_SAMPLING, 1))
        kept = np.random.default_rng([data.seed, chunk.articles[0]]).random(len(right)) < rates
        weights = data.weights[chunk.articles][rows.owners()] ** _TEMPER / rates
        return Examples(
            compact(rows.values[kept]),
            rows.columns[kept],
            right[kept],
            weights[kept].astype(np.float32),
            np.diff(rows.where(kept).indptr),
        )

    # A stage that only narrows the field needs fewer articles.
    stride = 1 if last else max(1, len(data.batch) // _FIRST_STAGE_ARTICLES)
    among = np.arange(len(data.batch)) % stride == 0
    return Examples.join(folds.map(collect, f"Gathering examples for the {name}", among))
