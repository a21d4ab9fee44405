"""The two tasks of building a corpus: converting one input file, and pruning one Parquet file."""

import os
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from meshmark.arrays.bitmap import pmid_numbers
from meshmark.arrays.store import read_checkpoint, write_checkpoint
from meshmark.article import ONLY_PREDICTIONS, Article
from meshmark.corpus.layout import Selection
from meshmark.files import fastjson
from meshmark.files.atomic import atomic_file
from meshmark.formats import parquet
from meshmark.formats.input import Deletion, ReadOptions
from meshmark.formats.reading import Items, read_one

REJECTED, DELETION = -1, -2  # in place of the number of a record's split
RECEIPT = "done.json"
_RECORDS, _CHARACTERS = 32_000, 64 << 20  # in one Parquet file; NLM's files have 30,000


def convert(path: Path, named: bool, options: ReadOptions, selection: Selection, to: Path) -> None:
    """Write a file's records in chunks, each with the PMID and the fate of every record in it.

    A record that the selection rejects still replaces its earlier versions, as a deletion does.
    """
    to.mkdir(exist_ok=True)
    rejected: Counter[str] = Counter()
    chunks = 0
    for chunks, items in enumerate(_chunks(read_one(path, options, named)), 1):
        pmids, fates = [], []
        members: list[list[Article]] = [[] for _ in selection.splits]
        for item in items:
            if isinstance(item, Deletion):
                pmids += item.pmids
                fates += [DELETION] * len(item.pmids)
                continue
            pmids.append(item.pmid)
            if reason := _rejection(item, selection):
                rejected[reason] += 1
                fates.append(REJECTED)
            else:
                fates.append(selection.splits.index(_split(item, selection)))
                members[fates[-1]].append(item.without_predictions())
        for split, articles in enumerate(members):
            if articles:
                with atomic_file(to / f"{chunks}-{split}.parquet") as stream:
                    parquet.write_table(parquet.to_table(articles), stream)
        events = {"pmids": pmid_numbers(pmids), "fates": np.array(fates, np.int8)}
        write_checkpoint(to / f"{chunks}.npz", events)
    with atomic_file(to / RECEIPT) as stream:
        stream.write(fastjson.dumps({"chunks": chunks, "rejected": rejected}))


def prune(source: Path, mask: Path | None, target: Path) -> None:
    """Give `target` the rows of `source` that the mask keeps; without one, all of them."""
    if mask is None:
        try:
            target.unlink(missing_ok=True)
            os.link(source, target)
        except OSError:  # not every file system has links
            shutil.copyfile(source, target)
        return
    with atomic_file(target) as stream, source.open("rb") as file:
        table = pq.ParquetFile(file).read()
        parquet.write_table(table.filter(read_checkpoint(mask)["keep"]), stream)


def _chunks(items: Items) -> Iterator[list[Article | Deletion]]:
    chunk: list[Article | Deletion] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += len(item.title) + len(item.abstract) if isinstance(item, Article) else 0
        if len(chunk) == _RECORDS or size >= _CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _rejection(article: Article, selection: Selection) -> str:
    if (selection.labelled or selection.methods) and article.has_only_predictions:
        return ONLY_PREDICTIONS
    if selection.labelled and not article.indexing:
        return "without headings"
    if selection.methods and (article.method or "manual") not in selection.methods:
        return "indexed by another method"
    if article.year is None:
        # It could belong on either side.
        dated = selection.first_year or selection.last_year or selection.by_date
        return "without a year" if dated else ""
    within = (selection.first_year or 0) <= article.year <= (selection.last_year or 9999)
    return "" if within else "from other years"


def _split(article: Article, selection: Selection) -> str:
    if selection.by_date:
        starts = {"test": selection.test_from, "valid": selection.valid_from}
        year = article.year or 0
        return next((name for name, start in starts.items() if start and year >= start), "train")
    # Stored corpora rest on this hash, so it can never change.
    key = article.pmid or f"{article.title}\n{article.abstract[:200]}".lower()
    place = (zlib.crc32(key.encode(errors="replace")) * 0x9E3779B1 & 0xFFFFFFFF) / 2**32
    if place < selection.test_share:
        return "test"
    return "valid" if place < selection.test_share + selection.valid_share else selection.splits[0]
