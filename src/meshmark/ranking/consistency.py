"""Headings that bring others with them, as in MEDLINE: Pregnancy brings Female, Mice Animals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh import CHECK_TAGS, Descriptor, Vocabulary
from meshmark.mesh.renumbering import Renumbering
from meshmark.ranking.candidates import best

_MICE, _RATS = "D051379", "D051381"
_PLANTS = "B01.650", "B01.875"  # Plants, and Viridiplantae, which has their species
_SEXES = {CHECK_TAGS["Male"], CHECK_TAGS["Female"]}
_NOT_AGES = {CHECK_TAGS[tag] for tag in ("Humans", "Animals", "Pregnancy")} | _SEXES
_PEOPLE, _PEOPLE_OR_ANIMALS, _IS_PLANT = 1, 2, -1
_USUAL = 0.95  # of the articles that need an organism have one, if a corpus has check tags
_LEAD = 1e-4  # puts a heading ahead of the one that brings it, so that any top N is consistent


@dataclass
class Consistency(Stored):
    brings: Rows  # directly or not; values say how far ahead the brought heading goes
    needs: np.ndarray  # for each heading: _PEOPLE, _PEOPLE_OR_ANIMALS, _IS_PLANT or 0
    organisms: np.ndarray  # the numbers of Humans and Animals, or -1

    @classmethod
    def build(cls, vocabulary: Vocabulary) -> Self:
        numbers = vocabulary.numbers
        rules = [(ui, CHECK_TAGS["Humans"]) for ui in CHECK_TAGS.values() if ui not in _NOT_AGES]
        rules += [(CHECK_TAGS["Pregnancy"], CHECK_TAGS["Female"])]
        rules += [(CHECK_TAGS["Aged, 80 and over"], CHECK_TAGS["Aged"])]
        for tag in (_MICE, _RATS, CHECK_TAGS["Animals"]):
            below = (vocabulary.ids[n] for n in (vocabulary.branch(tag) if tag in numbers else ()))
            rules += [(ui, tag) for ui in below if ui not in (tag, CHECK_TAGS["Humans"])]
        brings: list[list[int]] = [[] for _ in vocabulary.ids]
        for heading, tag in rules:
            if heading in numbers and tag in numbers:
                brings[numbers[heading]].append(numbers[tag])
        rows = Rows.from_lists(brings)
        organisms = np.array([numbers.get(CHECK_TAGS[tag], -1) for tag in ("Humans", "Animals")])
        needs = [_needs(d) if organisms.min() >= 0 else 0 for d in vocabulary.descriptors]
        # A tag that brings none itself (Animals) must come before one that does (Mice).
        return cls(
            rows._replace(
                values=np.float32(2) - (np.diff(rows.indptr)[rows.columns] > 0).astype(np.float32)
            ),
            np.array(needs, np.int8),
            organisms,
        )

    def fitted_to(self, labels: Rows) -> Self:
        """Return these rules, less the need for an organism if the labels do not bear it out."""
        row_of = labels.row_indices()
        needing = np.unique(row_of[self.needs[labels.columns] > 0])
        having = np.isin(needing, row_of[np.isin(labels.columns, self.organisms)])
        return self if having.sum() >= _USUAL * len(needing) else self.without_needs()

    def without_needs(self) -> Self:
        return replace(self, needs=np.zeros_like(self.needs))

    def remap(self, numbers: Renumbering) -> Self:
        rules = self.build(numbers.new)
        return rules if self.needs.any() else rules.without_needs()

    def apply(self, scored: Rows) -> tuple[Rows, np.ndarray]:
        """Hold each heading below the organism that it needs, and above any that brings it.

        It returns the rows sorted again, and the entry of `scored` that gave each its score.
        """
        capped = _cap(scored, self.needs, self.organisms)
        raised, origins = _raise(scored._replace(values=capped), self.brings)
        rows = Rows(*raised)
        indptr, entries = best(rows, rows.values, len(rows.columns))
        return Rows(indptr, rows.columns[entries], np.minimum(rows.values[entries], 1)), origins[
            entries
        ]

    def without_orphans(self, scored: Rows, assigned: np.ndarray) -> np.ndarray:
        """Return `assigned` less the age groups of the articles that it does not give Humans."""
        row_of = scored.row_indices()
        is_dropped = np.zeros(scored.height, np.bool_)
        is_dropped[row_of[(scored.columns == self.organisms[0]) & ~assigned]] = True
        return assigned & ~(is_dropped[row_of] & (self.needs[scored.columns] == _PEOPLE))


def _needs(descriptor: Descriptor) -> int:
    """An age group is of people. A sex or a disease is of people or animals, and not of plants."""
    if descriptor.ui in CHECK_TAGS.values() and descriptor.ui not in _NOT_AGES:
        return _PEOPLE
    places = descriptor.tree_numbers
    if any(place.startswith(_PLANTS) for place in places):
        return _IS_PLANT
    is_disease = bool(places) and all(place.startswith(("C", "F03")) for place in places)
    return _PEOPLE_OR_ANIMALS * (is_disease or descriptor.ui in {*_SEXES, CHECK_TAGS["Pregnancy"]})


@kernel
def _cap(scored: Rows, needs: np.ndarray, organisms: np.ndarray) -> np.ndarray:
    capped = scored.values.copy()
    for article in range(len(scored.indptr) - 1):
        own = range(scored.indptr[article], scored.indptr[article + 1])
        people = animals = plants = np.float32(0)
        for i in own:
            people += scored.values[i] * (scored.columns[i] == organisms[0])
            animals += scored.values[i] * (scored.columns[i] == organisms[1])
            plants = max(plants, scored.values[i] * (needs[scored.columns[i]] == _IS_PLANT))
        for i in own:
            if needs[scored.columns[i]] == _PEOPLE:
                capped[i] = min(capped[i], people)
            elif needs[scored.columns[i]] == _PEOPLE_OR_ANIMALS:
                capped[i] = min(capped[i], max(people + animals, 1 - plants))
    return capped


@kernel
def _raise(
    scored: Rows, brings: Rows
) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    indptr = np.zeros_like(scored.indptr)
    room = len(scored.columns) + 8 * len(indptr)  # more than there are tags that can be brought
    columns, values, origins = (
        np.empty(room, np.int32),
        np.empty(room, np.float32),
        np.empty(room, np.int64),
    )
    end = 0
    for article in range(len(indptr) - 1):
        own = range(scored.indptr[article], scored.indptr[article + 1])
        for i in own:
            columns[end], values[end], origins[end] = scored.columns[i], scored.values[i], i
            end += 1
        for i in own:
            heading = U(scored.columns[i])
            for j in range(brings.indptr[heading], brings.indptr[heading + U(1)]):
                at = indptr[article]
                while at < end and columns[at] != brings.columns[j]:
                    at += 1
                if at == end:
                    columns[end], values[end] = brings.columns[j], -1
                    end += 1
                if values[at] <= scored.values[i] + _LEAD * brings.values[j]:
                    values[at], origins[at] = scored.values[i] + _LEAD * brings.values[j], i
        indptr[article + 1] = end
    return (indptr, columns[:end], values[:end]), origins[:end]
