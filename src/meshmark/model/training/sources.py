"""Fitting the sources of evidence, as tasks that leave checkpoints and can run anywhere.

In each turn, every source adds the next portion of each of its schedules to its state. Schedules
that start alike share that work.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from meshmark.arrays.store import read_checkpoint, write_checkpoint
from meshmark.evidence.base import Evidence, TrainingSet
from meshmark.jobs.workers import Task, Workers
from meshmark.model.training.holdout import Holdout, Schedule
from meshmark.model.training.statistics import count_shard
from meshmark.model.training.workspace import Workspace, key
from meshmark.recipes import Recipe
from meshmark.recipes.parts import SOURCES, evidence_class

Sources = dict[str, Evidence]

_STEP = "Fitting the evidence"


class FittedSources(NamedTuple):
    whole: Sources
    held_out: list[Sources]  # those that a ranker learns from, for each fold in use


class _Fit(NamedTuple):
    """One source, fitted to one schedule."""

    name: str
    settings: Any
    schedule: Schedule
    blocks: int

    @property
    def kind(self) -> Any:
        return evidence_class(self.name)

    @property
    def result(self) -> str:
        return f"{self.name}-{key(self.settings, self.schedule)}-fitted"

    def states(self, workspace: Workspace) -> list[Path]:
        """The checkpoint of each block at the end of the schedule."""
        name = f"{self.name}-{key(self.settings, self.schedule)}-{len(self.schedule)}"
        return [workspace.path(f"{name}-{block}-of-{self.blocks}") for block in range(self.blocks)]

    def until(self, turns: int) -> "_Fit":
        return self._replace(schedule=self.schedule[:turns])


def fit_sources(
    workspace: Workspace,
    data: TrainingSet,
    recipe: Recipe,
    settings: Mapping[str, Any],
    holdout: Holdout,
    workers: Workers,
) -> FittedSources:
    """Return each source fitted to everything, and the ranked ones fitted without each fold."""

    def fits(names: Sequence[str], schedule: Schedule) -> list[_Fit]:
        blocks = {name: holdout.blocks if evidence_class(name).divisible else 1 for name in names}
        return [_Fit(name, settings[name], schedule, blocks[name]) for name in names]

    def loaded(own: Sequence[_Fit]) -> Sources:
        return {fit.name: workspace.load(fit.result, fit.kind) for fit in own}

    names = [name for stage in recipe.stages for name in stage.evidence]
    networks = {n: evidence_class(n).fit(data, settings[n]) for n in names if SOURCES[n].is_network}
    ranked = [name for stage in recipe.cross_fitted for name in stage.evidence]
    whole = fits([name for name in names if name not in networks], holdout.whole)
    held_out = {schedule: fits(ranked, schedule) for schedule in holdout.held_out if ranked}
    _run([*(fit for own in held_out.values() for fit in own), *whole], workspace, workers, data)
    by_schedule = {schedule: loaded(own) for schedule, own in held_out.items()}
    return FittedSources(
        loaded(whole) | networks, [by_schedule[s] for s in holdout.held_out if ranked]
    )


def _run(fits: Sequence[_Fit], workspace: Workspace, workers: Workers, data: TrainingSet) -> None:
    pending = [fit for fit in fits if not workspace.path(fit.result).exists()]
    done = {fit: _turns_done(fit, workspace) for fit in pending}
    turns = range(1, max((len(fit.schedule) for fit in pending), default=0) + 1)
    rounds = [tasks for turn in turns for tasks in _rounds(done, turn)]
    total, finished = sum(map(len, rounds)), 0
    for tasks in rounds:
        for _ in workers.run(tasks, workspace.folder, workspace):
            finished += 1
            data.progress(_STEP, finished, total)
    for fit in pending:
        _forget(fit, workspace)


def _turns_done(fit: _Fit, workspace: Workspace) -> int:
    """How far a run that was stopped had come."""
    for turns in range(len(fit.schedule), 0, -1):
        if all(map(Path.exists, fit.until(turns).states(workspace))):
            return turns
    return 0


def _rounds(done: Mapping[_Fit, int], turn: int) -> Iterator[list[Task[Any]]]:
    """A turn's tasks, in groups that must each be finished before the next starts."""
    due = [fit.until(turn) for fit, turns in done.items() if turns < turn <= len(fit.schedule)]
    # The undivided sources go first, since they take longest.
    steps = sorted(dict.fromkeys(due), key=lambda step: step.blocks)
    shards = {step.schedule[-1].shard for step in steps}
    yield [
        *(partial(_partial_fit, step, block) for step in steps for block in range(step.blocks)),
        *(partial(_count, shard) for shard in shards),
    ]
    yield [
        *(partial(_finalize, fit) for fit in done if len(fit.schedule) == turn),
        *(partial(_forget, step.until(turn - 1)) for step in steps if turn > 1),
    ]


def _partial_fit(fit: _Fit, block: int, workspace: Workspace) -> None:
    if not (path := fit.states(workspace)[block]).exists():
        before = fit.until(len(fit.schedule) - 1)
        state = read_checkpoint(before.states(workspace)[block]) if before.schedule else {}
        data = replace(workspace.portion(fit.schedule[-1]), block=(block, fit.blocks))
        write_checkpoint(path, fit.kind.partial_fit(data, fit.settings, state))


def _finalize(fit: _Fit, workspace: Workspace) -> None:
    if not (path := workspace.path(fit.result)).exists():
        data = workspace.shard(fit.schedule[-1].shard).data
        states = map(read_checkpoint, fit.states(workspace))
        write_checkpoint(path, fit.kind.finalize(data, fit.settings, *states).arrays())


def _forget(fit: _Fit, workspace: Workspace) -> None:
    for path in fit.states(workspace):
        path.unlink(missing_ok=True)


def _count(shard: int, workspace: Workspace) -> None:
    """Count a shard while it is loaded anyway."""
    count_shard(workspace, shard)
