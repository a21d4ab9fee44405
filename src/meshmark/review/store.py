"""Reviews in one SQLite file. Every change is on disk before its call returns."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import IO, Any, Self

from meshmark.article import LABEL_FIELDS, Article, Indexed
from meshmark.errors import MeshmarkError
from meshmark.files import fastjson
from meshmark.review.entry import (
    Entry,
    Judged,
    JudgedLabel,
    NotFoundError,
    Order,
    Place,
    Review,
    Summary,
)
from meshmark.review.schema import connect

CHUNK = 1 << 20
_LONGEST_LABEL = 200
_MOST_WARNINGS = 5
_FIELDS = ("id", "title", "abstract", "journal", "year", "pmid", "doi", "keywords")
_SORT_KEYS = {"file": ("position",), "certainty": ("certainty", "position")}
_REVIEWS = """
    SELECT id, name, created, mesh_year, state, error,
        (SELECT coalesce(max(position) + 1, 0) FROM articles WHERE review = reviews.id),
        (SELECT count(*) FROM articles WHERE review = reviews.id AND reviewed = 1),
        warnings
    FROM reviews
"""


class StoreError(MeshmarkError):
    """The store could not be read or written: the disk is full, say."""


def _json(value: object) -> str:
    return fastjson.dumps(value).decode()


def _review(*row: Any) -> Review:
    *columns, warnings = row
    return Review(*columns, warnings=fastjson.loads(warnings))  # type: ignore[misc]


class Store:
    """Safe to share between threads. Articles are addressed by review and position, from 0."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._db = connect(self.path)
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        """Make the calls inside one change, kept whole or not at all."""
        with self._lock:
            if self._db.in_transaction:
                yield self._db
                return
            try:
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with self._db:
                    yield self._db
            except sqlite3.DatabaseError as error:
                raise StoreError(f"{self.path}: {error}") from error

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self.transaction(write=False) as db:
            return db.execute(query, values).fetchall()

    def create(self, name: str, mesh_year: int | None, file: IO[bytes] | None = None) -> int:
        """Start a review, with a copy of the file that its articles will come from."""
        with self.transaction() as db:
            insert = "INSERT INTO reviews (name, mesh_year) VALUES (?, ?)"
            review = db.execute(insert, (name, mesh_year)).lastrowid
            assert review is not None
            if file:
                chunks = enumerate(iter(lambda: file.read(CHUNK), b""))
                rows = ((review, number, chunk) for number, chunk in chunks)
                db.executemany("INSERT INTO chunks VALUES (?, ?, ?)", rows)
        return review

    def file(self, review: int) -> Iterator[bytes]:
        """The review's file in pieces; none for pasted text."""
        for number in count():
            query = "SELECT bytes FROM chunks WHERE review = ? AND number = ?"
            if not (rows := self._rows(query, review, number)):
                return
            yield rows[0][0]

    def append(
        self, review: int, start: int, results: Iterable[Indexed], asked: Sequence[str] = ()
    ) -> None:
        """Store results. `asked` has those of LABEL_FIELDS that their model assigns."""
        rows = [
            (
                review,
                position,
                fmean(h.score for h in result.headings) if result.headings else 0.0,
                result.status,
                (result.title or result.article.abstract)[:_LONGEST_LABEL],
                _json([h[:5] for h in result.headings]),
                _json({field: getattr(result.article, field) for field in _FIELDS}),
                _json({field: [label[:4] for label in getattr(result, field)] for field in asked}),
            )
            for position, result in enumerate(results, start)
        ]
        with self.transaction() as db:
            self.review(review)
            # A second server on this store may have indexed the same articles already.
            insert = "INSERT OR IGNORE INTO articles VALUES (?, ?, 0, ?, ?, ?, ?, ?, ?)"
            db.executemany(insert, rows)

    def finish(self, review: int, error: str = "", warnings: Sequence[str] = ()) -> None:
        kept = list(warnings[:_MOST_WARNINGS])
        if len(warnings) > len(kept):
            kept.append(f"and {len(warnings) - len(kept):,} more warnings")
        with self.transaction() as db:
            update = "UPDATE reviews SET state = ?, error = ?, warnings = ? WHERE id = ?"
            db.execute(update, ("failed" if error else "ready", error, _json(kept), review))

    def delete(self, review: int) -> None:
        with self.transaction() as db:
            self.review(review)
            db.execute("DELETE FROM reviews WHERE id = ?", (review,))

    def reviews(self) -> list[Review]:
        """Newest first."""
        return [_review(*row) for row in self._rows(f"{_REVIEWS} ORDER BY id DESC")]

    def review(self, review: int) -> Review:
        if not (rows := self._rows(f"{_REVIEWS} WHERE id = ?", review)):
            raise NotFoundError(f"there is no review {review}")
        return _review(*rows[0])

    def summaries(self, review: int, order: Order, offset: int, limit: int) -> list[Summary]:
        self.review(review)
        rows = self._rows(
            "SELECT position, label, status, certainty, reviewed FROM articles WHERE review = ?"
            f" ORDER BY {', '.join(_SORT_KEYS[order])} LIMIT ? OFFSET ?",
            *(review, limit, offset),
        )
        return [Summary(p, title, status, c, bool(done)) for p, title, status, c, done in rows]

    def place(self, review: int, position: int, order: Order) -> Place:
        self.entry(review, position)
        key = ", ".join(_SORT_KEYS[order])
        backwards = ", ".join(f"{column} DESC" for column in _SORT_KEYS[order])
        here = f"(SELECT {key} FROM articles WHERE review = ?1 AND position = ?2)"
        before, after = f"({key}) < {here}", f"({key}) > {here}"

        def first(condition: str, by: str = key) -> str:
            matching = f"SELECT position FROM articles WHERE review = ?1 AND {condition}"
            return f"({matching} ORDER BY {by} LIMIT 1)"

        query = f"""
            SELECT count(*), {first(before, backwards)}, {first(after)}, coalesce(
                {first(f"reviewed = 0 AND {after}")}, {first(f"reviewed = 0 AND {before}")})
            FROM articles WHERE review = ?1 AND {before}
        """
        return Place(*self._rows(query, review, position)[0])

    def entry(self, review: int, position: int) -> Entry:
        where = "WHERE review = ? AND position = ?"
        with self.transaction(write=False) as db:
            query = f"SELECT article, status, reviewed, suggested, labels FROM articles {where}"
            row = db.execute(query, (review, position)).fetchone()
            query = (
                f"SELECT ui, name, major, qualifiers, verdict, part, kind FROM decisions {where}"
            )
            decisions = db.execute(f"{query} ORDER BY rowid", (review, position)).fetchall()
        if row is None:
            raise NotFoundError(f"review {review} has no article at position {position}")
        article, status, reviewed, suggested, listed = row
        headings = {
            ui: Judged(ui, name, score, major, tuple(qualifiers))
            for ui, name, score, major, qualifiers in fastjson.loads(suggested)
        }
        asked = fastjson.loads(listed)
        labels = {f: {own[0]: JudgedLabel(*own) for own in asked.get(f, ())} for f in LABEL_FIELDS}
        for ui, name, major, qualifiers, verdict, part, kind in decisions:
            if part in labels:
                labels[part].setdefault(ui, JudgedLabel(ui, name, kind=kind)).verdict = verdict
                continue
            heading = headings.setdefault(ui, Judged(ui, name))
            heading.major = None if major is None else bool(major)
            heading.qualifiers, heading.verdict = tuple(fastjson.loads(qualifiers)), verdict
        types, concepts = (list(labels[field].values()) for field in LABEL_FIELDS)
        return Entry(
            position,
            Article(**fastjson.loads(article)),
            status,
            bool(reviewed),
            list(headings.values()),
            types,
            concepts,
            tuple(asked),
        )

    def entries(self, review: int, unreviewed: bool = True) -> Iterator[Entry]:
        """In the file's order."""
        query = "SELECT position FROM articles WHERE review = ? AND reviewed >= ? ORDER BY position"
        for (position,) in self._rows(query, review, not unreviewed):
            yield self.entry(review, position)

    def record(self, review: int, position: int, h: Judged) -> None:
        """Keep a decision. The model's suggestion stays beside it, unchanged."""
        with self.transaction() as db:
            db.execute(
                "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 'headings', '')"
                " ON CONFLICT (review, position, ui)"
                " DO UPDATE SET major = ?5, qualifiers = ?6, verdict = ?7",
                (review, position, h.ui, h.name, h.major, _json(h.qualifiers), h.verdict),
            )

    def record_label(self, review: int, position: int, field: str, label: JudgedLabel) -> None:
        """Keep a decision about a label in one of LABEL_FIELDS."""
        with self.transaction() as db:
            db.execute(
                "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, NULL, '[]', ?5, ?6, ?7)"
                " ON CONFLICT (review, position, ui) DO UPDATE SET verdict = ?5",
                (review, position, label.ui, label.name, label.verdict, field, label.kind),
            )

    def mark(self, review: int, position: int, reviewed: bool = True) -> Entry:
        with self.transaction() as db:
            update = "UPDATE articles SET reviewed = ? WHERE review = ? AND position = ?"
            db.execute(update, (reviewed, review, position))
            return self.entry(review, position)
