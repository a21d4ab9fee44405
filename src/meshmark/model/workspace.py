"""A training run's folder, from which any worker can load any shard, and its checkpoints."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self, TypeVar

import numpy as np
import orjson

from meshmark.bitmap import pmid_numbers
from meshmark.corpus.shards import Shards
from meshmark.corpus.shift import article_weights, heading_shares
from meshmark.evidence.base import TrainingSet
from meshmark.evidence.definitions import definition_vectors
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.sparse import Rows
from meshmark.store import Stored, read_checkpoint, write_checkpoint
from meshmark.text.analyzer import TITLE_ONLY, Analyzer
from meshmark.text.features import FeatureSettings

Part = TypeVar("Part", bound=Stored)

_loading = Lock()


@dataclass
class _Reading(Stored):
    analyzer: Analyzer
    definitions: Rows


class Loaded(NamedTuple):
    data: TrainingSet  # the articles with English text
    kept: np.ndarray  # their places in the shard
    pmids: np.ndarray
    unreadable: int


@dataclass(frozen=True)
class Workspace:
    """Small enough to send with every task."""

    folder: Path  # named after the articles and all else that every checkpoint depends on
    shards: Shards
    seed: int

    @classmethod
    def create(
        cls,
        workdir: Path,
        shards: Shards,
        vocabulary: Vocabulary,
        population: np.ndarray | None,
        settings: FeatureSettings,
        seed: int,
    ) -> Self:
        counts = None if population is None else population.tolist()
        given = orjson.dumps([vocabulary.year, list(map(list, vocabulary.descriptors)), counts])
        (shards.folder / "given.json").write_bytes(given)
        name = key(version("meshmark"), shards.digest, len(shards), given, settings, seed)
        workspace = cls(workdir / name, shards, seed)
        workspace.folder.mkdir(exist_ok=True)

        def fit() -> _Reading:
            numbers = range(len(shards))[: -(-settings.sample // shards.size)]
            analyzer = Analyzer.fit(
                lambda: (shards.read(number).articles for number in numbers), vocabulary, settings
            )
            return _Reading(analyzer, definition_vectors(vocabulary, analyzer))

        workspace.remembered("text", _Reading, fit)
        return workspace

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

    def remembered(self, name: str, kind: type[Part], make: Callable[[], Part]) -> Part:
        """The part from its checkpoint, which is written first if there is none."""
        if not self.path(name).exists():
            write_checkpoint(self.path(name), make().arrays())
        return self.recalled(name, kind)

    def recalled(self, name: str, kind: type[Part]) -> Part:
        return kind.from_arrays(read_checkpoint(self.path(name)))

    def load(self, number: int) -> Loaded:
        """A process keeps the last shard that it loaded, and its threads share it."""
        with _loading:
            if (self, number) not in _last:
                _last.clear()
                _last[self, number] = self._analysed(number)
            return _last[self, number]

    def data(self, number: int) -> TrainingSet:
        return self.load(number).data

    def _analysed(self, number: int) -> Loaded:
        vocabulary, population, reading = _common(self)
        articles, labels, _ = self.shards.read(number)
        batch = reading.analyzer.analyze(articles)
        kept = np.flatnonzero(batch.status <= TITLE_ONLY)
        if len(kept) < len(batch):
            batch, labels = batch.take(kept), labels.take(kept)
        weights = np.ones(len(kept), np.float32)
        if population is not None and len(kept):
            own = np.bincount(labels.columns, minlength=len(vocabulary)) / len(kept)
            weights = article_weights(labels, heading_shares(own, population))
        count = len(self.shards)
        data = TrainingSet(
            vocabulary, reading.analyzer, batch, labels, weights, population, reading.definitions,
            self.seed, shards=[partial(self.data, n) for n in range(count)] if count > 1 else (),
        )  # fmt: skip
        pmids = pmid_numbers([articles[i].pmid for i in kept])
        return Loaded(data, kept, pmids, len(articles) - len(kept))


_last: dict[tuple[Workspace, int], Loaded] = {}


@lru_cache(maxsize=1)
def _common(workspace: Workspace) -> tuple[Vocabulary, np.ndarray | None, _Reading]:
    year, rows, counts = orjson.loads((workspace.shards.folder / "given.json").read_bytes())
    vocabulary = Vocabulary.of([Descriptor(*row) for row in rows], year)
    population = None if counts is None else np.array(counts, float)
    return vocabulary, population, workspace.recalled("text", _Reading)


def release() -> None:
    """Free what this process has kept of a run."""
    _last.clear()
    _common.cache_clear()


def key(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
