"""From a record's named values to an article, by the table of sources."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from meshmark.article import Article, Heading, as_text, year_in
from meshmark.errors import MeshmarkError
from meshmark.files import fastjson
from meshmark.formats import citation, fields, headings, marks, nested, sources
from meshmark.formats.citation import Citation
from meshmark.formats.input import Columns
from meshmark.formats.language import first_english, without_foreign
from meshmark.formats.sources import Source

ROLES = ("id", "pmid", "doi", "title", "abstract", "journal", "year", "mesh")  # users may name
TEXT_ROLES = ("title", "abstract", "inverted_abstract")
ARTICLE_ROLES = (*ROLES, "inverted_abstract", "subjects", "reference")

# A second column under another usual name may hold something else, such as a screener's summary.
_BEST_NAME_ONLY = frozenset({"id", "title", "abstract", "mesh"})
_BAR = re.compile(r"\|(?![^(]*\))")  # not one inside a pattern's brackets
_ISSN = re.compile(r"\b(\d{4})-?(\d{3}[\dX])\b")

Values = Mapping[Any, Any]  # by name, or in a table by the column's number
Chosen = tuple[tuple[str, tuple[str, ...]], ...]  # `Columns`, in a form that can be a cache's key


def chosen_paths(columns: Columns) -> Chosen:
    return tuple((role, (p,) if isinstance(p, str) else tuple(p)) for role, p in columns.items())


class Place(NamedTuple):
    """Where in a record a field may stand."""

    key: Hashable
    step: nested.Step
    rest: nested.Path
    condition: tuple[Hashable, re.Pattern[str]] | None

    def values(self, record: Values) -> list[Any]:
        value = record.get(self.key)
        if self.condition:
            tested = nested.follow(record.get(self.condition[0]), ())
            if not self.condition[1].search(" ".join(map(str, tested))):
                return []
        if type(value) is str and not self.rest:
            return [value] if value else []
        return [] if value is None else nested.follow(nested.selected(value, self.step), self.rest)


class FieldMap:
    """The places of the fields in records that have these names.

    `chosen` are the user's own paths. With `numbered`, records are keyed by their names' positions.
    """

    def __init__(
        self,
        names: Sequence[str],
        chosen: Chosen = (),
        source: Source | None = None,
        numbered: bool = False,
    ) -> None:
        self._keys: dict[str, list[Hashable]] = {}
        self._exact: dict[str, Hashable] = {}
        for number, name in enumerate(names):
            self._keys.setdefault(nested.key(name) or name, []).append(number if numbered else name)
            self._exact.setdefault(name, number if numbered else name)
        self._flat = numbered
        self.source = source or next(filter(self._is_from, sources.SOURCES), sources.UNKNOWN)
        self.chosen = {r: [p for path in paths for p in self._own(path)] for r, paths in chosen}
        self.places = self._assign()
        # A plain "keywords" may hold the record's MeSH, which no model may read.
        self.author_keywords = self._find("author keywords")[:1]
        self.has_text = any(role in self.places for role in TEXT_ROLES)
        self.envelopes = [k for name in sorted(sources.ENVELOPES) for k in self._keys.get(name, ())]
        # Most fields have one place, whose text is taken without walking any path.
        self._plain = {
            role: first.key
            for role, (first, *others) in self.places.items()
            if not (first.rest or first.condition or first.step.attribute or others)
            and not (self.source.alternatives and role in TEXT_ROLES)
        }

    def _is_from(self, source: Source) -> bool:
        return any(all(nested.key(n) in self._keys for n in group) for group in source.signs)

    def _own(self, path: str) -> list[Place]:
        if path in self._exact:
            return [Place(self._exact[path], nested.Step(path), (), None)]
        return self._find(path)[:1]

    def _find(self, written: str) -> list[Place]:
        text, _, test = written.partition(" if ")
        condition = None
        if test:
            split = test.index("~", 1)
            tested = self._keys.get(nested.key(test[:split]) or test[:split], [None])[0]
            condition = tested, re.compile(test[split + 1 :], re.I)
        path = nested.parse_path(text)
        for name, taken in nested.spellings(path):
            keys = self._keys.get(name or text)
            if keys and not (self._flat and path[taken:]):
                return [Place(key, path[taken - 1], path[taken:], condition) for key in keys]
        return []

    def _assign(self) -> dict[str, list[Place]]:
        """The user's paths come first, then the source's, and the usual names take what is left."""
        users = {place.key for places in self.chosen.values() for place in places if not place.rest}
        found = {
            role: [p for path in _BAR.split(paths) for p in self._find(path) if p.key not in users]
            for role, paths in self.source.paths.items()
        }
        taken = users | {
            place.key for places in found.values() for place in places if not place.rest
        }
        usual = sorted({entry for name in self._keys for entry in _usual_paths().get(name, ())})
        named = set()
        for role, _, path in usual:
            places = [place for place in self._find(path) if place.key not in taken]
            if places and not (role in _BEST_NAME_ONLY and (role in named or found.get(role))):
                found.setdefault(role, []).extend(places)
                named.add(role)
        if "abstract" in self.chosen:
            found.pop("inverted_abstract", None)
        return {role: places for role, places in (found | self.chosen).items() if places}

    def has(self, path: str, record: Values) -> bool:
        """Whether a path that the user gave leads anywhere in the record."""
        return any(not place.rest or place.values(record) for place in self._own(path))

    def keys(self, roles: Iterable[str]) -> set[Hashable]:
        """The keys that these fields are read from, or that their conditions test."""
        places = [place for role in roles for place in self.places.get(role, ())]
        tested = {place.condition[0] for place in places if place.condition}
        return ({place.key for place in places} | tested) - {None}

    def article(self, record: Values) -> Article:
        """Return the record's article. A value of the wrong kind raises MeshmarkError."""
        title, abstract = self._title(record), self._abstract(record)
        if self.source.has_markup:
            title, abstract = fields.without_markup(title), fields.without_markup(abstract)
        article = Article(
            id=self.first("id", record).strip(),
            pmid=self._parsed("pmid", record, fields.pmid) or "",
            doi=self._parsed("doi", record, fields.doi) or "",
            title=title,
            abstract=abstract,
            journal=self.first("journal", record),
            year=self._year(record),
            headings=self._headings(record),
        )
        for place in self.author_keywords:
            listed = (_text(value, "keywords") for value in place.values(record))
            article.keywords += marks.without_ours(
                k for t in listed for k in headings.split_cell(t)
            )
        if "reference" in self.places and not (article.journal and article.year):
            cited = citation.parse_reference(self.first("reference", record))
            article.journal = article.journal or cited.journal
            article.year = article.year or cited.year
        return article

    def citation(self, record: Values) -> Citation:
        """Return the record's other bibliographic fields, passing over any that are malformed."""

        def first(role: str) -> str:
            return fields.squeeze(self.first(role, record))

        cited = citation.parse_reference(first("reference")) if first("reference") else None
        cited = cited or citation.Reference()
        pages, last = re.sub("[-‐–]+", "-", first("pages")), first("last_page")
        if last and last != pages and "-" not in pages:
            pages = f"{pages}-{last}".lstrip("-")
        keywords = (
            keyword
            for texts in self._texts("keywords", record)
            for text in texts
            for keyword in headings.split_cell(text)
        )
        issn = self._parsed("issn", record, _ISSN.search)
        types = next(iter(self._texts("type", record)), [])
        if self.source not in (sources.MEDLINE, sources.PUBMED_XML):  # whose names are NLM's own
            types = list(filter(None, map(citation.kind_of, types)))[:1]
        return Citation(
            authors=self._authors(record),
            journal=first("journal"),
            volume=first("volume") or cited.volume,
            issue=first("issue") or cited.issue,
            pages=pages or cited.pages,
            keywords=tuple(dict.fromkeys(k for k in keywords if marks.TAG not in k)),
            issn=f"{issn[1]}-{issn[2]}" if issn else "",
            url=self._parsed("url", record, lambda url: "://" in url and url.split()[0]) or "",
            language=first("language"),
            publisher=first("publisher"),
            types=tuple(types),
        )

    def first(self, role: str, record: Values) -> str:
        """Return the first text that the record has for a field."""
        if role not in self.places:
            return ""
        if type(value := record.get(self._plain.get(role))) is str:
            return value
        return next((texts[0] for texts in self._texts(role, record)), "")

    def _texts(self, role: str, record: Values) -> Iterable[list[str]]:
        """The texts at each of the field's places that has any."""
        for place in self.places.get(role, ()):
            if texts := [text for value in place.values(record) if (text := _text(value, role))]:
                yield texts

    def _parsed(self, role: str, record: Values, parse: Any) -> Any:
        """The first of the field's texts that `parse` makes something of."""
        if role not in self.places:
            return None
        if type(value := record.get(self._plain.get(role))) is str:
            return parse(value) if value else None
        return next(filter(None, (parse(t) for ts in self._texts(role, record) for t in ts)), None)

    def _title(self, record: Values) -> str:
        if type(value := record.get(self._plain.get("title"))) is str:
            return value
        found = list(self._texts("title", record))
        if len(self.chosen.get("title", ())) > 1:
            return ": ".join(map(first_english, found))
        return first_english([text for texts in found for text in self._variants(texts)])

    def _abstract(self, record: Values) -> str:
        value = record.get(self._plain.get("abstract"))
        if type(value) is str and (value or "inverted_abstract" not in self.places):
            return value
        found = [without_foreign(self._variants(t)) for t in self._texts("abstract", record)]
        if "abstract" in self.chosen:
            return " ".join(text for texts in found for text in texts)
        if self.source.alternatives:
            return first_english([max(texts, key=len) for texts in found])
        text = first_english([" ".join(texts) for texts in found])
        if not text and "inverted_abstract" in self.places:
            return _uninverted(record.get(self.places["inverted_abstract"][0].key))
        return text

    def _variants(self, texts: list[str]) -> list[str]:
        """DSpace puts the values of a repeated field into one cell."""
        if self.source.alternatives and self._flat:
            return [part for text in texts for part in text.split("||") if part] or texts
        return texts

    def _year(self, record: Values) -> int | None:
        if type(value := record.get(self._plain.get("year"))) is int and 1600 <= value < 2100:
            return value
        if type(value) is str:
            return year_in(fields.ungrouped(value))
        if "year" not in self.places:
            return None
        for texts in self._texts("year", record):
            # Of a repository's several dates, the later ones say when it got the item.
            if years := [year for text in texts if (year := year_in(fields.ungrouped(text)))]:
                return min(years)
        return None

    def _headings(self, record: Values) -> tuple[Heading, ...]:
        for place in self.places.get("mesh", ()):
            value = place.values(record) if place.rest else record.get(place.key)
            if self.source.alternatives:
                value = "\n".join(_text(item, "mesh") for item in place.values(record))
            if _has_content(value) and (found := headings.from_value(value)):
                return found
        if "subjects" in self.places and "mesh" not in self.chosen:
            listed = "\n".join(next(iter(self._texts("subjects", record)), []))
            if not headings.is_emtree(terms := headings.split_cell(listed)):
                return headings.from_names(terms)
        return ()

    def _authors(self, record: Values) -> tuple[str, ...]:
        for place in self.places.get("authors", ()):
            listed = place.values(record)
            if len(listed) == 1 and isinstance(listed[0], str):
                listed = citation.split_authors(listed[0])
            if names := tuple(filter(None, map(citation.author_name, listed))):
                return names
        return ()


class MappedRecord(NamedTuple):
    """A record of a format that meshmark does not write, kept for its citation."""

    fields: FieldMap
    values: Values

    def citation(self) -> Citation:
        return self.fields.citation(self.values)


@lru_cache(maxsize=2048)
def field_map(
    names: tuple[str, ...], chosen: Chosen = (), source: Source | None = None
) -> FieldMap:
    """Return the map for records with these names, of which a file has few sets."""
    return FieldMap(names, chosen, source)


@lru_cache(maxsize=1)
def _usual_paths() -> dict[str, list[tuple[str, int, str]]]:
    """For each key, the usual paths that may start with it, with their fields and ranks."""
    found: dict[str, list[tuple[str, int, str]]] = {}
    for role, paths in sources.USUAL.items():
        for rank, path in enumerate(paths.split("|")):
            for name, _ in nested.spellings(nested.parse_path(path)):
                found.setdefault(name, []).append((role, rank, path))
    return found


@lru_cache(maxsize=1)
def text_keys() -> frozenset[str]:
    """Every key under which some source has a title or an abstract."""
    tables = [sources.USUAL, *(source.paths for source in sources.SOURCES)]
    paths = [path for t in tables for role in TEXT_ROLES for path in t.get(role, "").split("|")]
    return frozenset(k for path in paths for k, _ in nested.spellings(nested.parse_path(path)))


def listing(names: Sequence[str]) -> str:
    """Names for a message, kept short since they may be anything."""
    return ", ".join(repr(name[:40]) for name in names[:30]) + ", ..." * (len(names) > 30)


def _text(value: Any, role: str) -> str:
    if type(value) is dict:
        if not value:
            return ""
        value = nested.unwrapped(value)
    if type(value) is str:
        return value
    if role in ("id", "title", "abstract"):
        return as_text(value, role)
    with suppress(MeshmarkError):  # other tools use some of these names for other things
        return str(value) if hasattr(value, "year") else as_text(value, role)
    return ""


def _has_content(value: Any) -> bool:
    return value != "" if type(value) is str else value is not None


def _uninverted(index: Any) -> str:
    """OpenAlex gives an abstract as the positions of each of its words."""
    try:
        if isinstance(index, str) and index:
            index = fastjson.loads(index)
        if not isinstance(index, dict):
            return ""
        words = {at: word for word, positions in index.items() for at in positions or ()}
        return " ".join(map(words.__getitem__, sorted(words)))
    except (TypeError, ValueError):
        raise MeshmarkError("the inverted index of the abstract is malformed") from None
