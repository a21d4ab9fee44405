"""A second look at each candidate, in the light of the article's other likely headings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.evidence.base import Change, Memory, Streamed, TrainingSet
from meshmark.evidence.cooccurrence import Cooccurrence
from meshmark.kernels import U, kernel, prefetch
from meshmark.mesh import CHECK_TAGS, Vocabulary
from meshmark.sparse import Rows
from meshmark.text.analyzer import Batch

_LETTERS = "ABCDEFGHIJKLMNZ"
_WATCHED = (
    "Humans",
    "Animals",
    "Male",
    "Female",
    "Child",
    "Adolescent",
    "Adult",
    "Middle Aged",
    "Aged",
)
_OWN = 12  # columns before the watched check tags
_LIKELY = 0.08


@dataclass
class Context(Streamed):
    """Must open a later stage, where the candidates come best first with their probabilities."""

    @dataclass(frozen=True)
    class Settings:
        companions: int = 24  # kept for each heading

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(3, 0.02, self.companions + 1)  # the first is the heading itself

    columns = (
        "likelier", "rank", "expected headings", "companions", "best companion", "parent", "child",
        "grandparent", "grandchild", "sibling", "same category", "better in category",
        *_WATCHED, *(f"category {letter}" for letter in _LETTERS),
    )  # fmt: skip

    companions: Rows  # the chance of each other heading given this one, in 63rds
    parents: Rows
    categories: np.ndarray  # a bit for each tree letter, and the first of them
    watched: np.ndarray

    @classmethod
    def learn(cls, data: TrainingSet, settings: Settings, memory: Memory) -> Memory:
        labels, headings = data.labels, len(data.vocabulary)
        weighted = labels._replace(values=np.sqrt(data.weights)[labels.owners()])
        usual = np.bincount(labels.columns, weighted.values, headings)
        return settings.pairs().learn(memory, weighted.transposed(headings), labels, usual)

    @classmethod
    def conclude(cls, data: TrainingSet, settings: Settings, *memories: Memory) -> Self:
        gains = settings.pairs().gains(*memories)
        indptr, columns, values = gains.where(gains.owners() != gains.columns)
        companions = Rows(indptr, columns.astype(np.uint16), np.rint(values * 63).astype(np.uint8))
        return cls._of(companions, data.vocabulary)

    def moved(self, change: Change) -> Self:
        numbers = change.numbers
        return self._of(numbers.columns(numbers.rows(self.companions)), numbers.new)

    @classmethod
    def _of(cls, companions: Rows, vocabulary: Vocabulary) -> Self:
        letters = [
            [_LETTERS.index(t[0]) for t in d.tree_numbers if t[0] in _LETTERS]
            or [_LETTERS.index("M")]
            for d in vocabulary.descriptors
        ]
        categories = np.array(
            [(sum(1 << n for n in set(own)), own[0]) for own in letters], np.uint16
        )
        watched = np.array([vocabulary.numbers.get(CHECK_TAGS[tag], -1) for tag in _WATCHED])
        return cls(companions, Rows.of(vocabulary.parents), categories, watched)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        _score(candidates, self.companions, self.parents, self.categories, self.watched, values)
        return candidates._replace(values=values)


@kernel
def _score(
    candidates: Rows,
    companions: Rows,
    parents: Rows,
    categories: np.ndarray,
    watched: np.ndarray,
    values: np.ndarray,
) -> None:
    headings, chances = candidates.columns, candidates.values
    rows = np.full(len(categories), -1, np.int32)
    # The two likeliest children of each heading, so that a child can find its best sibling.
    below = np.zeros((len(categories), 2), np.float32)
    in_category = np.empty(len(_LETTERS), np.float32)
    for article in range(len(candidates.indptr) - 1):
        start, stop = candidates.indptr[article], candidates.indptr[article + 1]
        own = range(U(start), U(stop))
        in_category[:] = 0
        total = np.float32(0)
        for row in own:
            rows[headings[row]] = row
            prefetch(parents.columns, parents.indptr[U(headings[row])])
            prefetch(companions.columns, companions.indptr[U(headings[row])])
            prefetch(companions.values, companions.indptr[U(headings[row])])
            for c in range(_OWN):
                values[row, c] = 0
        for row in own:
            heading, chance = U(headings[row]), chances[row]
            values[row, 0] = np.sqrt(total)
            total += chance
            values[row, 11] = in_category[categories[heading, 1]]
            in_category[categories[heading, 1]] += chance
            if chance > _LIKELY:
                for i in range(U(companions.indptr[heading]), U(companions.indptr[heading + U(1)])):
                    other = rows[companions.columns[i]]
                    if other >= start:
                        support = chance * companions.values[i] / 63
                        values[other, 3] += support
                        values[other, 4] = max(values[other, 4], support)
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                parent = U(parents.columns[i])
                below[parent, 1] = max(below[parent, 1], min(below[parent, 0], chance))
                below[parent, 0] = max(below[parent, 0], chance)
                if rows[parent] >= start:
                    values[row, 5] = max(values[row, 5], chances[rows[parent]])
                for j in range(U(parents.indptr[parent]), U(parents.indptr[parent + U(1)])):
                    other = rows[U(parents.columns[j])]
                    if other >= start:
                        values[row, 7] = max(values[row, 7], chances[other])
                        values[other, 8] = max(values[other, 8], chance)
        for row in own:
            heading, chance = U(headings[row]), chances[row]
            values[row, 1], values[row, 2] = np.sqrt(row - U(start)), total
            values[row, 3], values[row, 6] = np.sqrt(values[row, 3]), below[heading, 0]
            values[row, 10] = in_category[categories[heading, 1]] - chance
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                parent = U(parents.columns[i])
                sibling = below[parent, 1] if below[parent, 0] == chance else below[parent, 0]
                values[row, 9] = max(values[row, 9], sibling)
            for c in range(len(watched)):
                other = rows[watched[c]] if watched[c] >= 0 else -1
                values[row, _OWN + c] = chances[other] if other >= start else 0
            for c in range(len(_LETTERS)):
                values[row, _OWN + len(watched) + c] = categories[heading, 0] >> c & 1
        for row in own:
            heading = U(headings[row])
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                below[U(parents.columns[i]), 0] = below[U(parents.columns[i]), 1] = 0
