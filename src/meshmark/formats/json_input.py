"""Articles from JSON objects, and from the rows of Parquet and data frames, which are alike."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, get_args

from meshmark.article import LABEL_FIELDS, Article, EarlierRun, Heading, Status, are_confirmed
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import fields, headings, jsonstream, labels, wrappers
from meshmark.formats.citation import Citation
from meshmark.formats.input import InputFile, NotArticles
from meshmark.formats.mapping import Chosen, FieldMap, chosen_paths, listing

METHOD = "indexing_method"
EXISTING = "existing_headings"

_LABEL_KEYS = frozenset(prefix + field for prefix in ("", "existing_") for field in LABEL_FIELDS)
_STATUSES = get_args(Status)
_MOST_STUBS = 100  # records without text that a file may open with

Mapped = tuple[Article, FieldMap, dict[str, Any], int]  # with the record's values and place


class Record(NamedTuple):
    values: dict[str, Any]  # as they came
    chosen: Chosen

    def citation(self) -> Citation:
        found, values = wrappers.opened(self.values, self.chosen)
        return found.citation(values)


def read(file: InputFile) -> Iterator[Article]:
    return from_records(file, jsonstream.records(file), "line")


def from_records(
    file: InputFile, records: Iterable[tuple[int, Any]], unit: str
) -> Iterator[Article]:
    """Yield an article for each record, which comes with its place, counted in `unit`."""
    chosen = chosen_paths(file.options.columns)

    def mapped() -> Iterator[Mapped]:
        for number, values in records:
            try:
                if not isinstance(values, dict):
                    raise MeshmarkError("expected an object with a title or an abstract")
                found, opened = wrappers.opened(values, chosen)
                article = to_article(found, opened)
            except (MeshmarkError, RecursionError) as error:
                problem = str(error) if isinstance(error, MeshmarkError) else "it nests too deeply"
                raise InputError(file.name, problem, f"{unit} {number}") from None
            if file.options.keep_records:
                article.record = Record(values, chosen)
            yield article, found, opened, number

    return with_known_names(file, mapped(), unit)


def with_known_names(file: InputFile, records: Iterator[Mapped], unit: str) -> Iterator[Article]:
    """Yield the articles, unless the records lack any text or a field that the user named."""
    chosen = chosen_paths(file.options.columns)
    wanted = sorted({path for _, paths in chosen for path in paths})
    first: list[Mapped] = []
    for record in islice(records, _MOST_STUBS):
        first.append(record)
        if wrappers.is_record(record[2], chosen):
            break
    if not first:
        return
    names = listing([str(name) for name in first[0][2]])
    if not wrappers.is_record(first[-1][2], chosen):
        missing = " or ".join(map(repr, wanted)) or "title or abstract"
        advice = "name them with --title-column and --abstract-column"
        problem = f"no {missing} among the keys {names}; {advice}"
        raise NotArticles(file.name, problem, f"{unit} {first[0][3]}")
    for article, found, values, _ in chain(first, records):
        if wanted:
            wanted = [path for path in wanted if not found.has(path, values)]
        yield article
    if wanted:
        raise InputError(file.name, f"no record has {wanted[0]!r}; the first has {names}")


def to_article(found: FieldMap, values: dict[str, Any]) -> Article:
    """Return a record's article, telling a program's headings from real indexing."""
    article = found.article(values)
    if not (article.title.isascii() and article.abstract.isascii()):
        # JSON allows half a surrogate pair. Its replacement keeps explanations' offsets right.
        article.title, article.abstract = _whole(article.title), _whole(article.abstract)
    if not (article.id.isascii() and article.journal.isascii()):
        article.id, article.journal = _whole(article.id), _whole(article.journal)
    if not (article.id or article.pmid):
        given = found.first("pmid", values).strip()
        article.id = _whole(given) if any(map(str.isdigit, given)) else ""
    if isinstance(method := values.get(METHOD), str):
        article.method = method.lower()
    if "labels" in values and not article.headings:
        article.headings = _labels(values["labels"], found.has_text)
    is_result = values.get("status") in _STATUSES and "headings" in values
    if (is_result or article.headings) and not are_confirmed(article.headings):
        article.earlier_run = EarlierRun(article.headings, _existing(values))
    if not values.keys().isdisjoint(_LABEL_KEYS):
        _read_labels(article, values)
    return article


def _read_labels(article: Article, values: dict[str, Any]) -> None:
    for field in LABEL_FIELDS:
        value = values.get(field)
        # Many tools have a list of "concepts", and only one with ids is surely MeSH's.
        is_plain = field == "concepts" and value and not _has_ids(value)
        listed = None if is_plain else labels.from_value(value)
        if listed is not None and (article.earlier_run or (listed and not are_confirmed(listed))):
            if listed:  # an earlier run has none until it is given some
                labels.set_assigned(article, field, listed)
            listed = None
        own = labels.from_value(values.get(f"existing_{field}"))
        if listed is not None:  # by a person, beside any that the record came with
            names = {str(label) for label in own or ()}
            own = (*(own or ()), *(label for label in listed if str(label) not in names))
        setattr(article, field, own)


def _has_ids(value: Any) -> bool:
    return isinstance(value, list | tuple) and not any(isinstance(item, str) for item in value)


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()


def _labels(listed: Any, has_text: bool) -> tuple[Heading, ...]:
    """BioASQ's submissions keep headings under this key, and screening tools their verdicts."""
    if not isinstance(listed, list) or not all(isinstance(label, str) for label in listed):
        return ()
    is_mesh = not has_text or headings.among_keywords(list(map(fields.squeeze, listed)))
    return headings.from_names(listed) if is_mesh else ()


def _existing(values: dict[str, Any]) -> tuple[Heading, ...]:
    listed = (headings.from_value(v) for k, v in values.items() if str(k).startswith(EXISTING))
    return next(filter(are_confirmed, listed), ())
