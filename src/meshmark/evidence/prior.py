"""What is known of a heading before the text is read, and of the text before any heading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.corpus.shift import heading_shares
from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet, added
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch

_OF_ARTICLE = 4  # the last columns
_YEARS = 1975, 2023  # a ranker cannot be trusted with years beyond those it is likely to have seen


@dataclass
class Prior(Streamed):
    @dataclass(frozen=True)
    class Settings:
        pass

    columns = (
        "examples", "frequency", "usually mentioned", "mention rate", "newness", "usual year",
        "depth", "children", "check tag", "title length", "abstract length", "year", "dated",
    )  # fmt: skip

    facts: np.ndarray

    def __post_init__(self) -> None:
        self._facts = np.pad(self.facts.astype(np.float32), ((0, 0), (0, _OF_ARTICLE)))

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        labels, matched, size = data.labels, data.batch.matched, len(data.vocabulary)
        years, dated = _years(data.batch)[labels.owners()].T
        return added(
            memory,
            articles=len(data.batch),
            examples=np.bincount(labels.columns, minlength=size),
            mentioned=np.bincount(labels.columns, labels.within(matched), size),
            mentions=np.bincount(matched.columns, data.weights[matched.owners()], size),
            years=np.bincount(labels.columns, years, size),
            dated=np.bincount(labels.columns, dated, size),
        )

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        (sums,) = memories
        own = sums["examples"] / sums["articles"]
        facts = (
            np.log(own + 1e-5),
            np.log(heading_shares(own, data.population) + 1e-7),
            (sums["mentioned"] + 1) / (sums["examples"] + 2),
            np.log(sums["mentions"] / sums["articles"] + 1e-5),
            _newness(data.vocabulary),
            sums["years"] / (sums["dated"] + 2),
            _places(data.vocabulary),
        )
        return cls(np.column_stack(facts).astype(np.float16))

    def moved(self, change: Change) -> Self:
        numbers = change.numbers
        facts = numbers.values(self.facts)
        if change.population is not None:
            shares = heading_shares(np.exp(facts[:, 1].astype(float)), change.population)
            facts[numbers.added, 1] = np.log(shares[numbers.added] + 1e-7)
        facts[:, 4], facts[:, 6:] = _newness(numbers.new), _places(numbers.new)
        return replace(self, facts=facts)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = self._facts.take(candidates.columns, axis=0)
        lengths = np.log1p(np.minimum(batch.lengths, (40, 500)), dtype=np.float32)
        own = np.hstack([lengths, _years(batch)])
        values[:, -_OF_ARTICLE:] = np.repeat(own, np.diff(candidates.indptr), axis=0)
        return candidates._replace(values=values)


def _newness(vocabulary: Vocabulary) -> np.ndarray:
    # NLM has numbered descriptors in order of arrival since the late 1980s.
    arrivals = np.argsort(np.argsort([f"{ui[1:]:0>9}" for ui in vocabulary.ids], kind="stable"))
    return np.maximum(arrivals / len(vocabulary) - 0.45, 0) * 4


def _places(vocabulary: Vocabulary) -> np.ndarray:
    """Each heading's depth, children and whether it is a check tag."""
    depths = [
        min((t.count(".") for t in d.tree_numbers), default=0) for d in vocabulary.descriptors
    ]
    children = np.log1p([len(children) for children in vocabulary.children])
    return np.column_stack([depths, children, np.isin(vocabulary.ids, list(CHECK_TAGS.values()))])


def _years(batch: Batch) -> np.ndarray:
    """For each article, decades since 2010, and whether its year is known."""
    years = np.array([article.year or 0 for article in batch.articles], np.float32)
    dated = years > 0
    return np.column_stack([dated * (np.clip(years, *_YEARS) - 2010) / 10, dated])
