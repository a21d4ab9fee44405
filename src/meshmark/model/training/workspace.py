"""A training run's folder, from which any worker can load any shard, and its checkpoints."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from threading import RLock
from typing import Any, Self, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from meshmark.arrays.bitmap import pmid_numbers
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored, read_checkpoint, write_checkpoint
from meshmark.corpus.shards import Shards, fingerprints
from meshmark.corpus.weighting import article_weights, heading_shares
from meshmark.evidence.base import TrainingSet
from meshmark.evidence.support.definitions import definition_vectors
from meshmark.files import fastjson
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.mesh.concepts import Concept
from meshmark.model.training.holdout import Portion
from meshmark.model.training.new_headings import with_new_headings
from meshmark.text.analyzer import TITLE_ONLY, Analyzer
from meshmark.text.features import FeatureSettings

Part = TypeVar("Part", bound=Stored)

_GIVEN = "given.json"


@dataclass
class _TextModel(Stored):
    analyzer: Analyzer
    definitions: Rows


@dataclass
class LoadedShard:
    data: TrainingSet  # the articles with English text
    kept: np.ndarray  # their places in the shard
    pmids: np.ndarray
    unreadable: int


class Workspace:
    """It holds the portion that was last asked for, which its threads share.

    A copy that is sent to another process starts without one.
    """

    def __init__(self, folder: Path, shards: Shards, seed: int) -> None:
        self.folder = folder  # named after the articles and all else that checkpoints depend on
        self.shards, self.seed = shards, seed
        self._lock = RLock()
        self._in_use: WeakValueDictionary[int, LoadedShard] = WeakValueDictionary()
        self._last_shard: LoadedShard | None = None
        self._last_portion: tuple[Portion, TrainingSet] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, (self.folder, self.shards, self.seed)

    @classmethod
    def create(
        cls,
        workdir: Path,
        shards: Shards,
        vocabulary: Vocabulary,
        concepts: Sequence[Concept],
        population: np.ndarray | None,
        settings: FeatureSettings,
        seed: int,
    ) -> Self:
        """Return the workspace for these inputs, with its text model fitted."""
        counts = None if population is None else population.tolist()
        given = fastjson.dumps([vocabulary.year, list(map(list, vocabulary.descriptors)), counts])
        (shards.folder / _GIVEN).write_bytes(given)
        inputs = shards.digest, len(shards), given, key(concepts)
        name = key(version("meshmark"), *inputs, settings, seed)
        workspace = cls(workdir / name, shards, seed)
        workspace.folder.mkdir(exist_ok=True)

        def fit() -> _TextModel:
            numbers = range(len(shards))[: -(-settings.sample // shards.size)]
            analyzer = Analyzer.fit(
                lambda: (shards.read(number).articles for number in numbers),
                vocabulary,
                concepts,
                settings,
            )
            return _TextModel(analyzer, definition_vectors(vocabulary, analyzer))

        workspace.load_or_fit("text", _TextModel, fit)
        return workspace

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

    def load_or_fit(self, name: str, kind: type[Part], fit: Callable[[], Part]) -> Part:
        """Return the part from its checkpoint, which is written first if there is none."""
        if not self.path(name).exists():
            write_checkpoint(self.path(name), fit().arrays())
        return self.load(name, kind)

    def load(self, name: str, kind: type[Part]) -> Part:
        return kind.from_arrays(read_checkpoint(self.path(name)))

    def shard(self, number: int) -> LoadedShard:
        """Return a shard, analysed. One that is still in use anywhere is not analysed again."""
        with self._lock:
            loaded = self._in_use.get(number)
            self._last_shard = self._last_portion = None  # to make room
            self._last_shard = self._in_use[number] = loaded or self._analysed(number)
            return self._last_shard

    def portion(self, portion: Portion) -> TrainingSet:
        with self._lock:
            if self._last_portion is None or self._last_portion[0] != portion:
                data = self.shard(portion.shard).data
                if portion.without_fold is not None:
                    is_other = fold_numbers(data, portion.folds) != portion.without_fold
                    data = data.take(np.flatnonzero(is_other))
                self._last_portion = portion, data
            return self._last_portion[1]

    def loaders(self) -> list[Callable[[], TrainingSet]]:
        """Return a function for each shard that loads it, for a source with a loop of its own."""
        return [partial(self.portion, Portion(number)) for number in range(len(self.shards))]

    @cached_property
    def _common(self) -> tuple[Vocabulary, np.ndarray | None, _TextModel]:
        year, rows, counts = fastjson.loads((self.shards.folder / _GIVEN).read_bytes())
        vocabulary = Vocabulary.from_descriptors([Descriptor(*row) for row in rows], year)
        population = None if counts is None else np.array(counts, float)
        return vocabulary, population, self.load("text", _TextModel)

    def _analysed(self, number: int) -> LoadedShard:
        vocabulary, population, text = self._common
        articles, labels, _ = self.shards.read(number)
        batch = text.analyzer.analyze(articles)
        kept = np.flatnonzero(batch.status <= TITLE_ONLY)
        if len(kept) < len(batch):
            batch, labels = batch.take(kept), labels.take(kept)
        labels = with_new_headings(labels, batch, vocabulary)
        weights = np.ones(len(kept), np.float32)
        if population is not None and len(kept):
            own = np.bincount(labels.columns, minlength=len(vocabulary)) / len(kept)
            weights = article_weights(labels, heading_shares(own, population))
        data = TrainingSet(
            vocabulary,
            text.analyzer,
            batch,
            labels,
            weights,
            population,
            text.definitions,
            self.seed,
            shard_count=len(self.shards),
        )
        pmids = pmid_numbers([articles[i].pmid for i in kept])
        return LoadedShard(data, kept, pmids, len(articles) - len(kept))


def fold_numbers(data: TrainingSet, folds: int) -> np.ndarray:
    """Return each article's fold. Copies of an article share one."""
    return fingerprints(data.batch.articles, data.seed) % folds


def key(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
