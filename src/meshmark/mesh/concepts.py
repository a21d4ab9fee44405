"""Supplementary concepts: the drugs, proteins, rare diseases and organisms below descriptors."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from meshmark.arrays.sparse import Rows, offsets
from meshmark.arrays.store import Stored
from meshmark.article import CONCEPT_KINDS, Label
from meshmark.mesh.renumbering import Renumbering
from meshmark.mesh.vocabulary import Vocabulary

_BLOCK = 64  # concepts whose names are compressed together
_KIND_OF_CATEGORY = {
    "E": "protocol", "C": "disease", "F": "disease", "B": "organism", "M": "population",
    "A": "anatomy",
}  # fmt: skip
# The species that concepts' names shorten, or call otherwise than their descriptors do.
_SPECIES = {
    "human": "Humans", "mouse": "Mice", "rat": "Rats", "s cerevisiae": "Saccharomyces cerevisiae",
    "yeast": "Saccharomyces cerevisiae", "c elegans": "Caenorhabditis elegans", "plant": "Plants",
    "e coli": "Escherichia coli", "s pombe": "Schizosaccharomyces", "chicken": "Chickens",
}  # fmt: skip
COMMON_SPECIES = "human", "mouse", "rat"
_OF_SPECIES = re.compile(r"(.+), ([^,]+)")


class Concept(NamedTuple):
    ui: str
    name: str
    terms: Sequence[str] = ()  # without the name
    mapped_to: Sequence[str] = ()  # the ids of the descriptors that it is indexed under
    actions: Sequence[str] = ()  # a drug's pharmacological actions, as ids
    kind: str = ""  # one of CONCEPT_KINDS, if the file says


@dataclass
class ConceptTable(Stored):
    """Numbered concepts. Names are unpacked as they are needed, so loading parses nothing."""

    packed: np.ndarray  # blocks of lines with an id and a name, each compressed by itself
    bounds: np.ndarray  # of the blocks
    kinds: np.ndarray  # positions in CONCEPT_KINDS
    species: np.ndarray  # the heading of a protein's organism, or -1
    common_species: np.ndarray  # its place in COMMON_SPECIES, counted from 1, or 0
    term_counts: np.ndarray
    arrivals: np.ndarray  # from 0 to 255: NLM numbers concepts in the order in which they come
    mapped_to: Rows  # concepts by headings, as are the actions
    actions: Rows

    def __post_init__(self) -> None:
        self._block = lru_cache(maxsize=1024)(self._unpacked)

    @classmethod
    def build(cls, concepts: Sequence[Concept], vocabulary: Vocabulary) -> Self:
        """The concepts must be in the order of their names in small letters."""
        lines = [f"{concept.ui}\t{concept.name}" for concept in concepts]
        starts = range(0, len(lines), _BLOCK)
        blocks = [zlib.compress("\n".join(lines[i : i + _BLOCK]).encode(), 9) for i in starts]
        kinds = (CONCEPT_KINDS.index(c.kind or _kind(c, vocabulary)) for c in concepts)
        common = {name: place for place, name in enumerate(COMMON_SPECIES, 1)}
        ids = [f"{concept.ui[1:]:0>9}" for concept in concepts]
        return cls(
            np.frombuffer(b"".join(blocks), np.uint8),
            offsets([len(block) for block in blocks]),
            np.fromiter(kinds, np.uint8),
            np.array([species_of(concept.name, vocabulary) for concept in concepts], np.int32),
            np.array([common.get(c.name.rpartition(", ")[2], 0) for c in concepts], np.uint8),
            np.array([min(len(concept.terms), 255) for concept in concepts], np.uint8),
            (np.argsort(np.argsort(ids)) * 16 // max(len(ids), 1) * 16).astype(np.uint8),
            heading_rows([concept.mapped_to for concept in concepts], vocabulary),
            heading_rows([concept.actions for concept in concepts], vocabulary),
        )

    def remap(self, numbers: Renumbering) -> Self:
        return replace(
            self,
            species=np.where(self.species < 0, -1, numbers.targets[self.species]).astype(np.int32),
            mapped_to=numbers.columns(self.mapped_to),
            actions=numbers.columns(self.actions),
        )

    def __len__(self) -> int:
        return len(self.kinds)

    def _unpacked(self, block: int) -> list[str]:
        packed = self.packed[self.bounds[block] : self.bounds[block + 1]]
        return zlib.decompress(packed.data).decode().split("\n")

    def label(self, number: int, score: float = 1.0) -> Label:
        ui, _, name = self._block(number // _BLOCK)[number % _BLOCK].partition("\t")
        return Label(ui, name, score, CONCEPT_KINDS[self.kinds[number]])

    def starting_with(self, text: str, limit: int) -> list[int]:
        """Return the first concepts whose names start so, in any letter case."""
        text, numbers = text.lower(), range(len(self))
        first = bisect_left(numbers, text, key=lambda number: self.label(number).name.lower())
        return [
            n for n in numbers[first : first + limit] if self.label(n).name.lower().startswith(text)
        ]

    def ids_and_names(self) -> list[list[str]]:
        lines = chain.from_iterable(map(self._unpacked, range(len(self.bounds) - 1)))
        return [line.split("\t", 1) for line in lines]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        listed = enumerate(self.ids_and_names())
        return {key.casefold(): number for number, keys in listed for key in keys}

    def resolve(self, label: Label) -> int | None:
        """Return the number of a concept that a file gives by its id or by its name."""
        number = self._numbers.get(label.ui.casefold())
        return self._numbers.get(label.name.casefold()) if number is None else number


def heading_rows(ids: Sequence[Sequence[str]], vocabulary: Vocabulary) -> Rows:
    """Return a compact row of heading numbers for each list of descriptor ids."""
    numbers = vocabulary.numbers
    rows = Rows.from_lists([[numbers[ui] for ui in own if ui in numbers] for own in ids])
    return Rows(rows.indptr, rows.columns.astype(np.uint16), rows.values.astype(np.uint8))


def species_of(term: str, vocabulary: Vocabulary) -> int:
    """Return the heading of the organism that ends a term such as `TP53 protein, human`, or -1."""
    if not (found := _OF_SPECIES.fullmatch(term)):
        return -1
    number = vocabulary.find(_SPECIES.get(found[2].lower(), found[2]))
    places = () if number is None else vocabulary.descriptors[number].tree_numbers
    return number if number is not None and any(p.startswith("B") for p in places) else -1


def _kind(concept: Concept, vocabulary: Vocabulary) -> str:
    """Where the file gives no class, the first mapped-to heading's category shows it."""
    numbers = (vocabulary.numbers[ui] for ui in concept.mapped_to if ui in vocabulary.numbers)
    categories = [place[0] for n in numbers for place in vocabulary.descriptors[n].tree_numbers]
    if "D" in categories and not concept.name.endswith(("protocol", "regimen")):
        return "chemical"
    return next((_KIND_OF_CATEGORY[c] for c in categories if c in _KIND_OF_CATEGORY), "chemical")
