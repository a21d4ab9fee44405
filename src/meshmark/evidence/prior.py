"""What is known of a heading before the text is read, and of the text before any heading."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.corpus.weighting import heading_shares
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange, accumulate
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.text.analyzer import Batch

_OF_HEADING = (
    "examples", "frequency", "usually mentioned", "mention rate", "newness", "usual year",
    "depth", "children", "check tag", "new",
)  # fmt: skip
_OF_ARTICLE = "title length", "abstract length", "year", "dated"
_YEARS = 1975, 2023  # a ranker cannot be trusted with years beyond those it is likely to have seen


@dataclass
class Prior(Incremental):
    @dataclass(frozen=True)
    class Settings:
        pass

    columns = (*_OF_HEADING, *_OF_ARTICLE)

    facts: np.ndarray  # headings by _OF_HEADING

    def __post_init__(self) -> None:
        self._facts = np.pad(self.facts.astype(np.float32), ((0, 0), (0, len(_OF_ARTICLE))))

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        labels, matched, size = data.labels, data.batch.matched, len(data.vocabulary)
        years, dated = _years(data.batch)[labels.row_indices()].T
        return accumulate(
            state,
            articles=len(data.batch),
            examples=np.bincount(labels.columns, minlength=size),
            mentioned=np.bincount(labels.columns, labels.within(matched), size),
            mentions=np.bincount(matched.columns, data.weights[matched.row_indices()], size),
            years=np.bincount(labels.columns, years, size),
            dated=np.bincount(labels.columns, dated, size),
        )

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        (sums,) = states
        own = sums["examples"] / sums["articles"]
        facts = _from_vocabulary(data.vocabulary) | {
            "examples": np.log(own + 1e-5),
            "frequency": np.log(heading_shares(own, data.population) + 1e-7),
            "usually mentioned": (sums["mentioned"] + 1) / (sums["examples"] + 2),
            "mention rate": np.log(sums["mentions"] / sums["articles"] + 1e-5),
            "new": np.array([descriptor.is_new for descriptor in data.vocabulary.descriptors]),
            "usual year": sums["years"] / (sums["dated"] + 2),
        }
        return cls(_table(facts))

    def remap(self, change: VocabularyChange) -> Self:
        numbers = change.numbers
        facts = dict(zip(_OF_HEADING, numbers.values(self.facts).T, strict=True))
        facts["new"][numbers.added] = 1
        if change.population is not None:
            shares = heading_shares(np.exp(facts["frequency"].astype(float)), change.population)
            facts["frequency"][numbers.added] = np.log(shares[numbers.added] + 1e-7)
        return replace(self, facts=_table(facts | _from_vocabulary(numbers.new)))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = self._facts.take(candidates.columns, axis=0)
        lengths = np.log1p(np.minimum(batch.lengths, (40, 500)), dtype=np.float32)
        own = np.hstack([lengths, _years(batch)])
        values[:, len(_OF_HEADING) :] = np.repeat(own, np.diff(candidates.indptr), axis=0)
        return candidates._replace(values=values)


def _table(facts: dict[str, np.ndarray]) -> np.ndarray:
    return np.column_stack([facts[name] for name in _OF_HEADING]).astype(np.float16)


def _from_vocabulary(vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    # NLM has numbered descriptors in order of arrival since the late 1980s.
    arrivals = np.argsort(np.argsort([f"{ui[1:]:0>9}" for ui in vocabulary.ids], kind="stable"))
    depths = [
        min((t.count(".") for t in d.tree_numbers), default=0) for d in vocabulary.descriptors
    ]
    return {
        "newness": np.maximum(arrivals / len(vocabulary) - 0.45, 0) * 4,
        "depth": np.array(depths),
        "children": np.log1p([len(children) for children in vocabulary.children]),
        "check tag": np.isin(vocabulary.ids, list(CHECK_TAGS.values())),
    }


def _years(batch: Batch) -> np.ndarray:
    """For each article, decades since 2010, and whether its year is known."""
    years = np.array([article.year or 0 for article in batch.articles], np.float32)
    dated = years > 0
    return np.column_stack([dated * (np.clip(years, *_YEARS) - 2010) / 10, dated])
