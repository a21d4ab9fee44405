"""The layout of a review store on disk.

Stores must open in every later release. To change the layout, raise VERSION and have `connect`
upgrade older stores; tests/review/version-*.sql stay as they are.
"""

import sqlite3
from pathlib import Path

from meshmark.errors import InputError

VERSION = 2
_APPLICATION_ID = int.from_bytes(b"MeSH")

_CREATE = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    mesh_year INTEGER,
    state TEXT NOT NULL DEFAULT 'indexing',
    error TEXT NOT NULL DEFAULT '',
    warnings TEXT NOT NULL DEFAULT '[]' -- JSON
);
-- The file as it was given, read again on export so that every field survives.
CREATE TABLE IF NOT EXISTS chunks (
    review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (review, number)
);
CREATE TABLE IF NOT EXISTS articles (
    review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    position INTEGER NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0,
    certainty REAL NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    suggested TEXT NOT NULL, -- JSON: [[ui, name, score, major, [qualifier]]]
    article TEXT NOT NULL, -- JSON: id, title, abstract, journal, year, pmid, doi, perhaps keywords
    PRIMARY KEY (review, position)
);
CREATE INDEX IF NOT EXISTS by_certainty ON articles (review, certainty, position, reviewed);
CREATE INDEX IF NOT EXISTS by_reviewed ON articles (review, reviewed, position);
CREATE TABLE IF NOT EXISTS decisions (
    review INTEGER NOT NULL,
    position INTEGER NOT NULL,
    ui TEXT NOT NULL,
    name TEXT NOT NULL,
    major INTEGER,
    qualifiers TEXT NOT NULL, -- JSON
    verdict TEXT NOT NULL,
    PRIMARY KEY (review, position, ui),
    FOREIGN KEY (review, position) REFERENCES articles ON DELETE CASCADE
);
PRAGMA application_id = {_APPLICATION_ID};
COMMIT;
"""
# What brings a store up to each later version. A new store takes these steps too.
_UPGRADES = {
    2: (
        # JSON: publication_types and concepts, each [[ui, name, score, kind]], if they were asked.
        "ALTER TABLE articles ADD COLUMN labels TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE decisions ADD COLUMN part TEXT NOT NULL DEFAULT 'headings'",
        "ALTER TABLE decisions ADD COLUMN kind TEXT NOT NULL DEFAULT ''",
    )
}


def connect(path: Path) -> sqlite3.Connection:
    """Open a store, or create it for its owner's eyes only. Any other file is left untouched."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    try:
        db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables and not owner:
            db.executescript(_CREATE)
        elif owner != _APPLICATION_ID or version > VERSION:
            db.close()
            newer = f"these reviews are in format {version}, and this release reads up to {VERSION}"
            foreign = "this database is not a meshmark review store"
            ours = owner == _APPLICATION_ID
            raise InputError(path, f"{newer}; upgrade meshmark" if ours else foreign)
        # A rollback journal rather than WAL: the store stays one file, also on a network drive.
        db.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
        if version < VERSION:
            _upgrade(db)
    except sqlite3.Error as error:
        raise InputError(path, f"cannot be opened as a review store ({error})") from None
    return db


def _upgrade(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    with db:
        # Read again, since another server may have come first. A new store has version 0.
        (version,) = db.execute("PRAGMA user_version").fetchone()
        for later in range(max(version, 1) + 1, VERSION + 1):
            for statement in _UPGRADES[later]:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {VERSION}")
