"""What every source of evidence is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.errors import MeshmarkError
from meshmark.jobs.progress import Progress, silent
from meshmark.mesh import Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.text.analyzer import Analyzer, Batch

State = dict[str, np.ndarray]  # what a source keeps from one shard to the next


@dataclass(frozen=True)
class TrainingSet:
    """One shard of the training articles: a random sample of them, or all of a small corpus."""

    vocabulary: Vocabulary  # with scope notes
    analyzer: Analyzer
    batch: Batch
    labels: Rows  # articles by headings
    weights: np.ndarray  # of each article, with mean 1: see `corpus.weighting`
    population: np.ndarray | None  # each heading's articles at large, NaN where that is unknown
    definitions: Rows  # each heading's name, terms and scope note as text features
    seed: int = 0
    valid: tuple[Batch, Rows] | None = None  # articles and labels, for tuning only
    workdir: Path | None = None  # for this corpus's checkpoints; outlives a killed run
    progress: Progress = silent
    shard_count: int = 1  # in the whole corpus
    loaders: Sequence[Callable[[], "TrainingSet"]] = ()  # of each shard, for a network's own loop
    block: tuple[int, int] = (0, 1)  # a divisible source learns every nth heading: (first, n)

    def take(self, articles: np.ndarray) -> Self:
        batch, labels = self.batch.take(articles), self.labels.take(articles)
        return replace(self, batch=batch, labels=labels, weights=self.weights[articles])


class VocabularyChange(NamedTuple):
    """A model's move to another year of MeSH."""

    numbers: Renumbering
    before: Analyzer
    analyzer: Analyzer  # has the same features as before, and the new year's terms
    definitions: Rows
    population: np.ndarray | None
    # The number that each supplementary concept, and each of their terms, had before; or -1.
    concepts: np.ndarray
    concept_terms: np.ndarray


class Evidence(ABC):
    """A fitted method that scores headings. `score` may be called from several threads at once."""

    # A frozen dataclass with a default for each field; users change them with `--set`.
    Settings: ClassVar[type]
    # The names of the values that `score` gives each candidate. In a stage without a ranker, the
    # first is the heading's score; in the last stage it must lie between 0 and 1.
    columns: ClassVar[tuple[str, ...]]
    divisible: ClassVar[bool] = False  # whether blocks of headings can be learnt apart
    reads_concepts: ClassVar[bool] = False  # whether it must follow a change of concept file

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, settings: Any) -> Self: ...

    @abstractmethod
    def score(self, batch: Batch, candidates: Rows) -> Rows:
        """Score each article's candidates, and propose more.

        Each returned row starts with the given candidates in their order; new ones follow.
        `values` has one row a candidate and one column for each of `columns`.
        """

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write JSON and plain arrays into an empty folder."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any) -> Self: ...

    def contributions(self, batch: Batch, headings: np.ndarray) -> np.ndarray | None:
        """For a batch of one article, what each of its features added to each heading's score."""
        return None

    def passages(self, batch: Batch, heading: int) -> np.ndarray | None:
        """For a batch of one article, the mentions of other things that led to this heading."""
        return None

    def remap(self, change: VocabularyChange) -> Self:
        """The same for another year's headings."""
        raise MeshmarkError("a neural network cannot move to another MeSH; train the model again")


class Incremental(Stored, Evidence):
    """A source that learns a shard at a time, in a state that does not grow with the corpus."""

    @classmethod
    @abstractmethod
    def partial_fit(cls, data: TrainingSet, settings: Any, state: State) -> State:
        """Return the state with one more shard in it. It is empty at first."""

    @classmethod
    @abstractmethod
    def finalize(cls, data: TrainingSet, settings: Any, *states: State) -> Self:
        """Return the source, given each block's state. `data` has what all shards share."""

    @classmethod
    def fit(cls, data: TrainingSet, settings: Any) -> Self:
        return cls.finalize(data, settings, cls.partial_fit(data, settings, {}))


class FromOneShard(Incremental):
    """A source that keeps its training articles, and so learns from the first shard alone."""

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, settings: Any) -> Self: ...

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Any, state: State) -> State:
        return state or cls.fit(data, settings).arrays()

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Any, *states: State) -> Self:
        return cls.from_arrays(states[0])


def accumulate(state: State, **amounts: Any) -> State:
    """Return the state's totals with these amounts added."""
    return {name: state.get(name, 0) + np.asarray(amount) for name, amount in amounts.items()}
