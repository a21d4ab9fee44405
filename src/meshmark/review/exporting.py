"""Writing a review out as it stands."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from meshmark.article import Article
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import OUTPUTS, Output, write
from meshmark.formats.input import log
from meshmark.review.entry import Entry, Review
from meshmark.review.store import Store
from meshmark.review.uploads import read_upload

TRAINING = OUTPUTS["jsonl"]._replace(name="training", description="Data for meshmark train")
EXPORTS = OUTPUTS | {TRAINING.name: TRAINING}


def _output(format: str) -> Output:
    if format not in EXPORTS:
        raise MeshmarkError(f"{format!r} is not one of the formats {', '.join(EXPORTS)}")
    return EXPORTS[format]


def export(
    store: Store,
    review: int,
    destination: str | Path | IO[bytes],
    format: str,
    unreviewed: bool = False,
) -> None:
    """Write the reviewed articles in the file's order; with `unreviewed`, the others too."""
    output, found = _output(format), store.review(review)
    if unreviewed and output is TRAINING:
        raise MeshmarkError("training data holds only reviewed articles")
    if unreviewed and found.state == "indexing":
        raise MeshmarkError("the file is still being indexed; wait, or export what is reviewed")
    if not unreviewed and not found.reviewed:
        raise MeshmarkError("no article is marked as reviewed yet")
    entries = store.entries(review, unreviewed)
    if output.needs_records and next(store.file(review), None):
        entries = _with_records(entries, store, found)
    results = (entry.result() for entry in entries)
    write(results, destination, "jsonl" if output is TRAINING else format, full=output is TRAINING)


def _with_records(entries: Iterator[Entry], store: Store, review: Review) -> Iterator[Entry]:
    """Give each entry its article from the file again, with the fields that are not stored."""
    moved: dict[tuple[str, str], Article] | None = None
    with closing(_read_again(store, review)) as articles:
        numbered = enumerate(articles)
        for entry in entries:
            article = next((a for position, a in numbered if position == entry.position), None)
            # The release that began the review may have split or read the file otherwise.
            if article is None or not _is_same(article, entry.article):
                if moved is None:
                    moved = {(a.title, a.abstract): a for a in _read_again(store, review)}
                article = moved.get((entry.article.title, entry.article.abstract))
            if article is None:
                log.warning(
                    f"article {entry.position + 1} of {review.name} no longer reads as it did when "
                    "the review began, so it is written with the fields that the review stored"
                )
            entry.article = article or entry.article
            yield entry


def _read_again(store: Store, review: Review) -> Generator[Article, None, None]:
    with suppress(InputError):  # the articles past a fault are then written as they were stored
        yield from read_upload(review.name, store.file(review.id), keep_records=True)


def _is_same(found: Article, stored: Article) -> bool:
    """A later release may find an id or an English title that an earlier one passed over."""
    has_text = found.abstract == stored.abstract != ""
    if found.title == stored.title:
        return found.id == stored.id or has_text or stored.id.startswith("record-")
    return found.id == stored.id and has_text


def file_name(review: Review, format: str, unreviewed: bool = False) -> str:
    """A name that says how far the headings in the export can be trusted."""
    output = _output(format)
    stem = re.sub(r"(\.\w{1,6})?(\.gz|\.bz2|\.xz)?$", "", review.name)
    stem = re.sub(r"[^\w .-]+", "_", stem)[:60].strip(". ") or "articles"
    if output is TRAINING:
        kind = "training"
    elif not unreviewed or review.reviewed == review.articles:
        kind = "reviewed"
    else:
        kind = "partly-reviewed" if review.reviewed else "unreviewed"
    return f"{stem}-{kind}{output.extension}"
