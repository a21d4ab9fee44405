"""Articles from what a Python program has at hand: strings, dicts and data frames."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from meshmark.article import Article, is_missing
from meshmark.errors import MeshmarkError
from meshmark.formats import json_input, wrappers
from meshmark.formats.mapping import field_map, listing


def as_articles(given: Any) -> Iterator[Article]:
    """Yield the articles in a data frame, in a collection of them, or in a single one."""
    for number, item in enumerate(_items(given), 1):
        try:
            yield _article(item)
        except MeshmarkError as error:
            raise MeshmarkError(f"article {number}: {error}") from None


def _items(given: Any) -> Iterable[Any]:
    if hasattr(given, "itertuples"):  # pandas
        frame = given.reset_index() if given.index.name not in (None, *given.columns) else given
        names = list(frame.columns)
        rows = frame.itertuples(index=False, name=None)
        return (dict(zip(names, row, strict=True)) for row in rows)
    if hasattr(given, "iter_rows"):  # Polars
        return given.iter_rows(named=True)
    if hasattr(given, "to_pylist"):  # Arrow
        return given.to_pylist()
    if (values := _named_values(given)) is not None:
        if wrappers.is_record(values, ()) or not all(map(_is_text, values.values())):
            return wrappers.records_in(_with_lists(values), (), alone=True)
        if isinstance(given, Mapping):  # it could be texts by their ids, or unknown fields
            return [values]
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    return given


def _is_text(value: Any) -> bool:
    return isinstance(value, str | Article) or is_missing(value)


def _with_lists(values: dict[str, Any]) -> dict[str, Any]:
    """Columns may be tuples, arrays or series."""
    return {
        name: list(value) if isinstance(value, tuple) or getattr(value, "ndim", 0) == 1 else value
        for name, value in values.items()
    }


def _named_values(item: Any) -> dict[str, Any] | None:
    """The fields of a mapping, a named tuple or a row of a data frame."""
    if hasattr(item, "_asdict"):
        item = item._asdict()
    elif getattr(item, "ndim", 0) == 1 and hasattr(item, "keys"):
        labels = item.keys()
        # A column's labels say nothing of what it holds. A row's name its fields.
        is_row = all(isinstance(k, str) for k in labels) and field_map(tuple(labels)).has_text
        item = dict(item.items()) if is_row else None
    return {str(name): value for name, value in item.items()} if isinstance(item, Mapping) else None


def _article(item: Any) -> Article:
    if isinstance(item, Article):
        item.normalise()  # its fields may have been set since it was made
        return item
    if isinstance(item, str):
        return Article.from_text(item)
    if is_missing(item):
        return Article()
    if (values := _named_values(item)) is None:
        advice = "; to index a file, pass it to read()" if hasattr(item, "__fspath__") else ""
        raise MeshmarkError(
            f"expected an Article, text or a dict, not {type(item).__name__}{advice}"
        )
    values = _with_lists(values)
    found, opened = wrappers.opened(values, ())
    if values and not found.has_text:
        problem = f"no title or abstract among {listing(list(values))}"
        raise MeshmarkError(f"{problem}; rename them to 'title' and 'abstract'")
    article = json_input.to_article(found, opened)
    article.id = article.id or article.pmid or article.doi
    article.record = json_input.Record(values, ())
    return article
