"""Parquet: meshmark's own corpus files, and tables from other tools."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from meshmark.arrays.sparse import offsets
from meshmark.article import LABEL_FIELDS, Article, Heading, Label
from meshmark.formats import json_input
from meshmark.formats.input import InputFile

FORMAT = 2  # format 1 has no publication types, concepts or keywords
_VERSION_KEY = b"meshmark_corpus_format"
_TEXTS = ("id", "pmid", "doi", "title", "abstract", "journal", "method")
_HEADING = pa.struct(
    {
        "ui": pa.string(),
        "name": pa.string(),
        "major": pa.bool_(),
        "qualifiers": pa.list_(pa.string()),
    }
)
_LABELS = pa.list_(pa.struct(dict.fromkeys(("ui", "name", "kind"), pa.string())))  # null if unknown
_KEYWORDS = "author_keywords"
_FIRST_COLUMNS = {
    **dict.fromkeys(_TEXTS, pa.string()),
    "year": pa.int32(),
    "headings": pa.list_(_HEADING),
}
SCHEMA = pa.schema(
    _FIRST_COLUMNS | dict.fromkeys(LABEL_FIELDS, _LABELS) | {_KEYWORDS: pa.list_(pa.string())},
    {_VERSION_KEY: str(FORMAT)},
)
_BATCH = 2048


def to_table(articles: Sequence[Article]) -> pa.Table:
    columns = {name: _strings([getattr(a, name) for a in articles]) for name in _TEXTS}
    columns["year"] = pa.array([article.year for article in articles], pa.int32())
    # Most headings recur, and each distinct one is converted once.
    distinct: dict[Heading, int] = {}
    numbers = [distinct.setdefault(h, len(distinct)) for a in articles for h in a.headings]
    headings = pa.array([(h.ui, h.name, h.major, h.qualifiers) for h in distinct], _HEADING)
    bounds = offsets([len(article.headings) for article in articles]).astype(np.int32)
    columns["headings"] = pa.ListArray.from_arrays(bounds, headings.take(pa.array(numbers, "i4")))
    for name in LABEL_FIELDS:
        listed = (getattr(article, name) for article in articles)
        rows = [own and [(label.ui, label.name, label.kind) for label in own] for own in listed]
        columns[name] = pa.array(rows, _LABELS)
    bounds = offsets([len(article.keywords) for article in articles]).astype(np.int32)
    keywords = _strings([keyword for article in articles for keyword in article.keywords])
    columns[_KEYWORDS] = pa.ListArray.from_arrays(bounds, keywords)
    return pa.table(columns, SCHEMA)


def _strings(texts: list[str]) -> pa.Array:
    # Half a surrogate pair, which a caller's own string may hold, has no UTF-8.
    return pa.array(
        [t if t.isascii() else t.encode(errors="replace").decode() for t in texts], "utf8"
    )


def to_articles(batch: pa.RecordBatch) -> list[Article]:
    """A batch without the columns of the indexing gives articles without it, much faster."""
    names = [*_TEXTS, "year"]
    columns = [batch[name].to_pylist() for name in names]
    articles = [Article(**dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True)]
    if _KEYWORDS in batch.schema.names:
        for article, keywords in zip(articles, batch[_KEYWORDS].to_pylist(), strict=True):
            article.keywords = tuple(keywords or ())
    if "headings" in batch.schema.names:
        headings = _headings(batch["headings"].flatten())
        bounds = offsets(batch["headings"].value_lengths().to_numpy()).tolist()
        for article, (start, end) in zip(articles, pairwise(bounds), strict=True):
            article.headings = tuple(headings[start:end])
    for name in set(LABEL_FIELDS).intersection(batch.schema.names):
        fields = zip(*map(_shared, batch[name].flatten().flatten()), strict=True)
        labels = (Label(ui, text, 1.0, kind) for ui, text, kind in fields)
        for article, size in zip(articles, batch[name].value_lengths().to_pylist(), strict=True):
            if size is not None:
                setattr(article, name, tuple(islice(labels, size)))
    return articles


def _headings(flat: pa.StructArray) -> list[Heading]:
    ids, names, major, qualifiers = flat.flatten()
    listed = _shared(qualifiers.flatten())
    bounds = offsets(qualifiers.value_lengths().to_numpy()).tolist()
    own = (tuple(listed[start:end]) for start, end in pairwise(bounds))
    fields = zip(_shared(ids), _shared(names), major.to_pylist(), own, strict=True)
    return [tuple.__new__(Heading, (u, n, 1.0, m, q, None)) for u, n, m, q in fields]


def _shared(texts: pa.Array) -> list[str]:
    """With one object for each distinct string."""
    coded = texts.dictionary_encode()
    return np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()].tolist()


def write_table(table: pa.Table, stream: IO[bytes]) -> None:
    pq.write_table(table, stream, compression="zstd", row_group_size=4 * _BATCH)


def read(file: InputFile) -> Iterator[Article]:
    with TemporaryFile() as copy:  # its index is at its end
        shutil.copyfileobj(file.stream, copy)
        try:
            yield from _read(file, pq.ParquetFile(copy))
        except (pa.ArrowException, OSError) as error:
            raise file.error(f"the Parquet file is cut short or damaged ({error})") from None


def _read(file: InputFile, table: pq.ParquetFile) -> Iterator[Article]:
    schema = table.schema_arrow
    version = (schema.metadata or {}).get(_VERSION_KEY, b"")
    if version.isdigit() and int(version) > FORMAT:
        raise file.error(f"this is a corpus of format {int(version)}: upgrade meshmark")
    batches = table.iter_batches(_BATCH, use_threads=False)
    # Another tool may have kept the mark while it changed the table.
    is_unchanged = schema.equals(SCHEMA) or schema.equals(pa.schema(_FIRST_COLUMNS))
    own = version and is_unchanged and not file.options.columns
    row = 1
    for batch in batches:
        if own and not any(batch[name].null_count for name in (*_TEXTS, "headings")):
            yield from to_articles(batch)
        else:
            yield from json_input.from_records(file, enumerate(batch.to_pylist(), row), "row")
        row += len(batch)
