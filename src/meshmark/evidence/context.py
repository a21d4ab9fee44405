"""A second look at each candidate, in the light of the article's other likely headings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U, prefetch
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange
from meshmark.evidence.support.cooccurrence import Cooccurrence
from meshmark.mesh import CHECK_TAGS, Vocabulary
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
COLUMNS = named_columns(
    "likelier", "rank", "expected headings", "companions", "best companion", "parent", "child",
    "grandparent", "grandchild", "sibling", "same category", "better in category",
    *_WATCHED, *(f"category {letter}" for letter in _LETTERS),
)  # fmt: skip
_FIRST_WATCHED, _FIRST_CATEGORY = map(names_of(COLUMNS).index, (_WATCHED[0], "category A"))
_LIKELY = 0.08


@dataclass
class Context(Incremental):
    """It opens a later stage, where the candidates come best first with their probabilities."""

    @dataclass(frozen=True)
    class Settings:
        companions: int = 24  # kept for each heading

        def pairs(self) -> Cooccurrence:
            return Cooccurrence(3, 0.02, self.companions + 1)  # the first is the heading itself

    columns = names_of(COLUMNS)

    companions: Rows  # the probability of each other heading given this one, in 63rds
    parents: Rows
    categories: np.ndarray  # a bit for each tree letter, and the first of them
    watched: np.ndarray

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        labels, headings = data.labels, len(data.vocabulary)
        weighted = labels._replace(values=np.sqrt(data.weights)[labels.row_indices()])
        usual = np.bincount(labels.columns, weighted.values, headings)
        return settings.pairs().partial_fit(state, weighted.transposed(headings), labels, usual)

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        gains = settings.pairs().gains(*states)
        indptr, columns, values = gains.where(gains.row_indices() != gains.columns)
        companions = Rows(indptr, columns.astype(np.uint16), np.rint(values * 63).astype(np.uint8))
        return cls._from_companions(companions, data.vocabulary)

    def remap(self, change: VocabularyChange) -> Self:
        numbers = change.numbers
        return self._from_companions(numbers.columns(numbers.rows(self.companions)), numbers.new)

    @classmethod
    def _from_companions(cls, companions: Rows, vocabulary: Vocabulary) -> Self:
        letters = [
            [_LETTERS.index(t[0]) for t in d.tree_numbers if t[0] in _LETTERS]
            or [_LETTERS.index("M")]
            for d in vocabulary.descriptors
        ]
        categories = np.array(
            [(sum(1 << n for n in set(own)), own[0]) for own in letters], np.uint16
        )
        watched = np.array([vocabulary.numbers.get(CHECK_TAGS[tag], -1) for tag in _WATCHED])
        return cls(companions, Rows.from_lists(vocabulary.parents), categories, watched)

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        values = np.empty((len(candidates.columns), len(self.columns)), np.float32)
        tables = self.companions, self.parents, self.categories, self.watched
        _score(candidates, *tables, by_name(values, COLUMNS), values)
        return candidates._replace(values=values)


@kernel
def _score(
    candidates: Rows,
    companions: Rows,
    parents: Rows,
    categories: np.ndarray,
    watched: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
) -> None:
    """`values` and `table` are the same numbers, by name and by position."""
    headings, probabilities = candidates.columns, candidates.values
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
            for c in range(_FIRST_WATCHED):
                table[row, c] = 0
        for row in own:
            heading, probability = U(headings[row]), probabilities[row]
            values[row]["likelier"] = np.sqrt(total)
            total += probability
            values[row]["better in category"] = in_category[categories[heading, 1]]
            in_category[categories[heading, 1]] += probability
            if probability > _LIKELY:
                for i in range(U(companions.indptr[heading]), U(companions.indptr[heading + U(1)])):
                    other = rows[companions.columns[i]]
                    if other >= start:
                        support = probability * companions.values[i] / 63
                        values[other]["companions"] += support
                        values[other]["best companion"] = max(
                            values[other]["best companion"], support
                        )
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                parent = U(parents.columns[i])
                below[parent, 1] = max(below[parent, 1], min(below[parent, 0], probability))
                below[parent, 0] = max(below[parent, 0], probability)
                if rows[parent] >= start:
                    values[row]["parent"] = max(values[row]["parent"], probabilities[rows[parent]])
                for j in range(U(parents.indptr[parent]), U(parents.indptr[parent + U(1)])):
                    other = rows[U(parents.columns[j])]
                    if other >= start:
                        values[row]["grandparent"] = max(
                            values[row]["grandparent"], probabilities[other]
                        )
                        values[other]["grandchild"] = max(values[other]["grandchild"], probability)
        for row in own:
            heading, probability = U(headings[row]), probabilities[row]
            values[row]["rank"], values[row]["expected headings"] = np.sqrt(row - U(start)), total
            values[row]["companions"], values[row]["child"] = (
                np.sqrt(values[row]["companions"]),
                below[heading, 0],
            )
            values[row]["same category"] = in_category[categories[heading, 1]] - probability
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                parent = U(parents.columns[i])
                sibling = below[parent, 1] if below[parent, 0] == probability else below[parent, 0]
                values[row]["sibling"] = max(values[row]["sibling"], sibling)
            for c in range(len(watched)):
                other = rows[watched[c]] if watched[c] >= 0 else -1
                table[row, _FIRST_WATCHED + c] = probabilities[other] if other >= start else 0
            for c in range(len(_LETTERS)):
                table[row, _FIRST_CATEGORY + c] = categories[heading, 0] >> c & 1
        for row in own:
            heading = U(headings[row])
            for i in range(U(parents.indptr[heading]), U(parents.indptr[heading + U(1)])):
                below[U(parents.columns[i]), 0] = below[U(parents.columns[i]), 1] = 0
