"""Fitting the sources of evidence, as tasks that leave checkpoints and can run anywhere.

A ranker must learn from evidence on articles that the evidence was not fitted to. So a corpus of
one shard is split into folds, and each source is fitted once without each fold and once on all.
A larger corpus is passed over once, with the first shard last: the sources as they stand before
that shard give the rankers their examples from it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshmark.corpus.shards import fingerprints
from meshmark.errors import MeshmarkError
from meshmark.evidence.base import Streamed, TrainingSet
from meshmark.jobs.local import cores
from meshmark.jobs.workers import Task, Threads, Workers
from meshmark.model.census import count_shard
from meshmark.model.registry import evidence_class
from meshmark.model.workspace import Workspace, key
from meshmark.progress import Progress
from meshmark.settings import Count, Share
from meshmark.store import read_checkpoint, write_checkpoint

Sources = dict[str, Any]

_BLOCKS = 8  # of headings, for a source that can learn them apart
_STEP = "Fitting the evidence"


@dataclass(frozen=True)
class FoldSettings:
    count: Count = 5
    used: Count = 5  # fewer train faster, and give the rankers fewer examples
    titles: Share = 0.25  # articles that are also shown as a title alone
    anonymous: Share = 0.3  # articles that are shown without journal and year

    def __post_init__(self) -> None:
        if self.count < 2:
            raise MeshmarkError("folds.count must be at least 2")

    def members(self, data: TrainingSet) -> np.ndarray:
        """Each article's fold."""
        return fingerprints(data.batch.articles, data.seed) % self.count


class Source(NamedTuple):
    name: str
    settings: Any
    ranked: bool  # whether a ranker learns from it

    @property
    def kind(self) -> Any:
        return evidence_class(self.name)

    @property
    def blocks(self) -> range:
        """Empty for a source that learns from one shard alone."""
        if not issubclass(self.kind, Streamed):
            return range(0)
        return range(_BLOCKS if self.kind.divisible else 1)

    def checkpoint(self, *state: object) -> str:
        return "-".join(map(str, (self.name, key(self.settings), *state)))


def local_workers(workspace: Workspace) -> Threads:
    # Each fold is a copy of most of the shard, whereas a shard's tasks share it.
    return Threads(min(cores(), 3 if len(workspace.shards) == 1 else 8))


def fit_sources(
    workspace: Workspace,
    sources: Sequence[Source],
    folds: FoldSettings,
    workers: Workers,
    progress: Progress,
) -> tuple[Sources, list[Sources]]:
    """Each source fitted on everything, and the ranked ones without each fold that is in use."""
    ranked = [source for source in sources if source.ranked]
    used = range(min(folds.used, folds.count) if ranked else 0)
    if len(workspace.shards) > 1:
        whole, earlier = _Pass(workspace, sources).run(workers, progress)
        return whole, [earlier] * len(used)
    plan: Mapping[int | None, Sequence[Source]] = {None: sources} | dict.fromkeys(used, ranked)
    tasks = [partial(_fit_fold, workspace, 0, own, folds, fold) for fold, own in plan.items()]
    progress(_STEP, 0, len(tasks))
    for done, _ in enumerate(workers.run(tasks, workspace.folder), 1):
        progress(_STEP, done, len(tasks))
    whole, *parts = (
        {s.name: workspace.recalled(_fold_name(s, folds, fold), s.kind) for s in own}
        for fold, own in plan.items()
    )
    return whole, parts


def _fold_name(source: Source, folds: FoldSettings, fold: int | None) -> str:
    return source.checkpoint("whole" if fold is None else f"without-{fold}-of-{folds.count}")


def _fit_fold(
    workspace: Workspace,
    shard: int,
    sources: Sequence[Source],
    folds: FoldSettings,
    fold: int | None,
) -> None:
    @cache
    def data() -> TrainingSet:
        whole = workspace.data(shard)
        return whole if fold is None else whole.take(np.flatnonzero(folds.members(whole) != fold))

    for source in sources:
        if not (path := workspace.path(_fold_name(source, folds, fold))).exists():
            write_checkpoint(path, source.kind.fit(data(), source.settings).arrays())


class _Pass(NamedTuple):
    """One pass over the shards. In each turn, every source adds one shard to its memory."""

    workspace: Workspace
    sources: Sequence[Source]

    def run(self, workers: Workers, progress: Progress) -> tuple[Sources, Sources]:
        turns = len(self.workspace.shards)
        ranked = [source for source in self.sources if source.ranked]
        for turn in range(self._first_turn(), turns):
            progress(_STEP, turn, turns)
            if turn == turns - 1:
                self._concluded(ranked, turn - 1)
            list(workers.run(self._tasks(turn), self.workspace.folder))
            for path in self._memories(turn - 1):
                path.unlink(missing_ok=True)
        progress(_STEP, turns, turns)
        if alone := [source for source in self.sources if not source.blocks]:
            task = partial(_fit_fold, self.workspace, 1, alone, FoldSettings(), None)
            list(workers.run([task], self.workspace.folder))
        both = {s.name: self.workspace.recalled(s.checkpoint("whole"), s.kind) for s in alone}
        return (
            both | self._concluded(self.sources, turns - 1),
            both | self._concluded(ranked, turns - 2),
        )

    def _first_turn(self) -> int:
        for turn in reversed(range(len(self.workspace.shards))):
            if (paths := self._memories(turn)) and all(map(Path.exists, paths)):
                return turn + 1
        return 0

    def _memories(self, turn: int) -> list[Path]:
        return [self._memory(s, block, turn) for s in self.sources for block in s.blocks]

    def _memory(self, source: Source, block: int, turn: int) -> Path:
        # Named after all the sources, since a turn is done or undone for all of them.
        return self.workspace.path(source.checkpoint(key(self.sources), block, turn))

    def _tasks(self, turn: int) -> Iterator[Task[None]]:
        shard = (turn + 1) % len(self.workspace.shards)
        # The undivided sources go first, since they take longest.
        for source in sorted(self.sources, key=lambda source: len(source.blocks)):
            for block in source.blocks:
                before = self._memory(source, block, turn - 1) if turn else None
                after = self._memory(source, block, turn)
                yield partial(_learn, self.workspace, shard, source, block, before, after)
        yield partial(_count, self.workspace, shard)

    def _concluded(self, sources: Sequence[Source], turn: int) -> Sources:
        def conclude(source: Source) -> Streamed:
            memories = (read_checkpoint(self._memory(source, b, turn)) for b in source.blocks)
            return source.kind.conclude(self.workspace.data(0), source.settings, *memories)

        return {
            s.name: self.workspace.remembered(s.checkpoint(turn), s.kind, partial(conclude, s))
            for s in sources
            if s.blocks
        }


def _learn(
    workspace: Workspace, shard: int, source: Source, block: int, before: Path | None, after: Path
) -> None:
    if not after.exists():
        data = replace(workspace.data(shard), block=(block, len(source.blocks)))
        memory = read_checkpoint(before) if before else {}
        write_checkpoint(after, source.kind.learn(data, source.settings, memory))


def _count(workspace: Workspace, shard: int) -> None:
    count_shard(workspace, shard)
