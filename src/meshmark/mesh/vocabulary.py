"""Descriptors, numbered so that a heading is a column of a matrix."""

import gzip
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from meshmark.article import Heading
from meshmark.errors import MeshmarkError
from meshmark.files import fastjson

CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}

CHECK_TAGS = {
    "Humans": "D006801",
    "Animals": "D000818",
    "Male": "D008297",
    "Female": "D005260",
    "Pregnancy": "D011247",
    "Infant, Newborn": "D007231",
    "Infant": "D007223",
    "Child, Preschool": "D002675",
    "Child": "D002648",
    "Adolescent": "D000293",
    "Young Adult": "D055815",
    "Adult": "D000328",
    "Middle Aged": "D008875",
    "Aged": "D000368",
    "Aged, 80 and over": "D000369",
}


class Descriptor(NamedTuple):
    ui: str
    name: str
    tree_numbers: Sequence[str] = ()
    terms: Sequence[str] = ()  # entry terms, without the name
    qualifiers: Sequence[str] | None = None  # allowable ones; None if the file lists none at all
    indexable: bool = True  # publication types are not
    # The rest is there only when read from NLM's file, since models do not store it.
    scope_note: str = ""
    actions: Sequence[str] = ()  # a drug's pharmacological actions, as ids
    # Entry combinations: a subheading, and the id and subheading (or "") that stand for the pair.
    combinations: Sequence[Sequence[str]] = ()
    is_new: bool = False  # from the vocabulary's year, or the one before


class Vocabulary:
    """One year of MeSH. A heading's number is its position in `ids` and `names`."""

    def __init__(
        self,
        ids: list[str],
        names: list[str],
        year: int | None,
        descriptors: Callable[[], list[Descriptor]],
    ) -> None:
        self.ids, self.names, self.year = ids, names, year
        self._read_descriptors = descriptors

    @classmethod
    def from_descriptors(cls, descriptors: list[Descriptor], year: int | None = None) -> Self:
        ids, names = [d.ui for d in descriptors], [d.name for d in descriptors]
        return cls(ids, names, year, descriptors.copy)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def descriptors(self) -> list[Descriptor]:
        """Read on first use, since plain indexing needs only ids and names."""
        return self._read_descriptors()

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each descriptor id."""
        return {ui: number for number, ui in enumerate(self.ids)}

    @cached_property
    def _by_term(self) -> dict[str, int]:
        terms = {t.casefold(): n for n, d in enumerate(self.descriptors) for t in d.terms}
        return terms | {name.casefold(): n for n, name in enumerate(self.names)}

    def find(self, text: str) -> int | None:
        """The heading with this id, name or entry term, in any letter case."""
        text = " ".join(text.split())
        number = self.numbers.get(text.upper())
        return self._by_term.get(text.casefold()) if number is None else number

    def resolve(self, heading: Heading) -> int | None:
        """The number of a heading from a file, which may use another year's id or name."""
        number = self.numbers.get(heading.ui)
        return self.find(heading.name or heading.ui) if number is None else number

    @cached_property
    def tree(self) -> dict[str, int]:
        """The heading at each tree number."""
        return {t: n for n, d in enumerate(self.descriptors) for t in d.tree_numbers}

    @cached_property
    def parents(self) -> list[list[int]]:
        """For each heading, the owners of its tree numbers less their last part."""
        above = ((t.rpartition(".")[0] for t in d.tree_numbers) for d in self.descriptors)
        return [sorted({self.tree[t] for t in places if t in self.tree}) for places in above]

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.ids]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(child)
        return children

    def ancestors(self, number: int) -> list[int]:
        """The headings above one, along any of its own tree numbers."""
        places = (place.split(".") for place in self.descriptors[number].tree_numbers)
        above = (".".join(parts[:depth]) for parts in places for depth in range(1, len(parts)))
        return sorted({self.tree[place] for place in above if place in self.tree} - {number})

    def branch(self, root: str) -> list[int]:
        """The headings at and below a category letter, tree number, id, name or entry term."""
        place = root.strip().upper()
        if place in CATEGORIES:
            top, prefixes = set(), (place,)
        elif place in self.tree:
            top, prefixes = {self.tree[place]}, (f"{place}.",)
        elif (number := self.find(root)) is not None:
            top = {number}
            prefixes = tuple(f"{t}." for t in self.descriptors[number].tree_numbers)  # type: ignore[assignment]
        else:
            raise MeshmarkError(f"{root!r} is not a MeSH category, tree number, id or heading")
        return sorted(top | {n for t, n in self.tree.items() if t.startswith(prefixes)})

    def save(self, folder: Path) -> None:
        folder.mkdir()
        names = {"year": self.year, "ids": self.ids, "names": self.names}
        (folder / "names.json").write_bytes(fastjson.dumps(names))
        details = [(d.tree_numbers, d.terms, d.qualifiers, d.indexable) for d in self.descriptors]
        (folder / "details.json.gz").write_bytes(gzip.compress(fastjson.dumps(details), mtime=0))

    @classmethod
    def load(cls, folder: Path) -> Self:
        head = fastjson.loads((folder / "names.json").read_bytes())
        packed = (folder / "details.json.gz").read_bytes()

        def descriptors() -> list[Descriptor]:
            rows = zip(
                head["ids"], head["names"], fastjson.loads(gzip.decompress(packed)), strict=True
            )
            return [Descriptor(ui, name, *details) for ui, name, details in rows]

        return cls(head["ids"], head["names"], head["year"], descriptors)
