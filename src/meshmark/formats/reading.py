"""From paths to articles: folders, archives, and the ids and versions of records."""

import io
import os
import re
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO

from meshmark.article import Article
from meshmark.errors import InputError, MeshmarkError
from meshmark.files.streams import Allowance, open_bytes, peek, unpacked
from meshmark.formats import excel, recognise
from meshmark.formats.input import HEAD, Columns, Deletion, InputFile, NotArticles, ReadOptions, log
from meshmark.formats.mapping import ROLES
from meshmark.formats.plain import STANDARD_INPUT

_DEEPEST = 3  # archives within archives

MANIFEST = "_meshmark.json"  # of a corpus or a bulk run; Arrow and Spark pass over such names

Items = Iterator[Article | Deletion]


def read(
    *paths: str | os.PathLike[str],
    columns: Columns | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    latest: bool = False,
    keep_records: bool = True,
    max_bytes: int | None = None,
) -> Iterator[Article]:
    """Stream the articles in files, folders and archives; "-" is standard input.

    `columns` names a table's columns or a JSON file's keys, as in `{"title": "Name"}`. A name may
    be a dotted path, and several names for the abstract are joined.
    `latest` keeps only the last record of each PMID and drops deleted ones, as NLM's update
    files require; it reads everything first. `keep_records=False` saves time and memory when the
    articles will not be written back to their own format. `max_bytes` limits the input once
    unpacked, for files that come from strangers.
    """
    options = ReadOptions(keep_records, columns or {}, sheet, encoding)
    items = read_items(*paths, options=options, max_bytes=max_bytes)
    return _latest(items) if latest else _all(items)


def read_items(
    *paths: str | os.PathLike[str],
    options: ReadOptions = ReadOptions(keep_records=False),  # noqa: B008
    max_bytes: int | None = None,
) -> Items:
    """As `read`, but with the notices of deletion in their places among the articles."""
    if unknown := options.columns.keys() - set(ROLES):
        raise MeshmarkError(f"{min(unknown)!r} is not one of the columns {', '.join(ROLES)}")
    try:
        io.TextIOWrapper(io.BytesIO(), options.encoding or "utf-8")
    except LookupError:
        raise MeshmarkError(f"{options.encoding!r} is not a known text encoding") from None
    for path in paths:  # before hours are spent on the paths ahead of it
        if path != "-" and not Path(path).exists():
            raise InputError(os.fspath(path), "No such file or directory")
    walk = _Walk(options, Allowance(max_bytes))
    return (item for path in paths for item in walk.path(path))


def read_one(path: Path, options: ReadOptions, named: bool) -> Items:
    """One file of many. Unless it was `named`, one of another kind is skipped with a warning."""
    return _Walk(options, Allowance(None), named).path(path)


def _all(items: Items) -> Iterator[Article]:
    deleted = 0
    for item in items:
        if isinstance(item, Article):
            yield item
        else:
            deleted += len(item.pmids)
    if deleted:
        log.warning(f"the input lists {deleted:,} deleted PMIDs; --latest leaves their records out")


def _latest(items: Items) -> Iterator[Article]:
    current: dict[str | int, Article] = {}
    count = 0
    for item in items:
        if isinstance(item, Article):
            count += 1
            current[item.pmid or count] = item
        else:
            for pmid in item.pmids:
                current.pop(pmid, None)
    if count > len(current):
        log.warning(f"left out {count - len(current):,} records that were replaced or deleted")
    yield from current.values()


def files_in(folder: Path) -> list[Path]:
    """The files that `read` takes from a folder, in order."""
    found = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        found += [Path(parent, name) for name in names if not _is_hidden(name)]
    return sorted(path for path in found if path.is_file() or not path.exists())


def _unreadable(error: OSError) -> None:
    raise InputError(error.filename, error.strerror or str(error))


def _is_hidden(name: str) -> bool:
    """Left by a file manager or an open spreadsheet, or a checksum, manifest or checkpoint."""
    litter = re.compile(
        r"\.(?!\.$)|~\$|(?:__MACOSX|Thumbs\.db|desktop\.ini|.*\.md5|.*\.meshmark-stale"
        r"|_meshmark\.json|.*\.meshmark-checkpoints)$"
    )
    return any(map(litter.match, PurePath(name).parts))


class _Walk:
    def __init__(self, options: ReadOptions, allowance: Allowance, named: bool = True) -> None:
        self._named = named
        self._options, self._allowance, self._position = options, allowance, 0

    def path(self, path: str | os.PathLike[str]) -> Items:
        name, empty = STANDARD_INPUT if path == "-" else os.fspath(path), True
        for item in self._open(path):
            if isinstance(item, Article):
                self._position += 1
                item.id = item.id or item.pmid or item.doi or f"record-{self._position}"
            empty = False
            yield item
        if empty and self._named:
            raise InputError(name, "no articles found")

    def _open(self, path: str | os.PathLike[str]) -> Items:
        if path == "-":
            with unpacked(sys.stdin.buffer, STANDARD_INPUT) as stream:
                yield from self._file(stream, STANDARD_INPUT, named=True)
            return
        is_folder = Path(path).is_dir()
        for file in files_in(Path(path)) if is_folder else [Path(path)]:
            with open_bytes(file) as stream:
                yield from self._file(stream, str(file), named=self._named and not is_folder)

    def _file(self, stream: IO[bytes], name: str, *, named: bool, depth: int = 0) -> Items:
        file = InputFile(
            name, *peek(self._allowance.watch(stream, name), HEAD), self._options, named
        )
        try:
            if file.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from self._zip(file, depth)
            elif file.head.startswith((b"ustar\x0000", b"ustar  \0"), 257):
                yield from self._members(file, _tar_members(file), depth)
            elif file.head.startswith(b"PAR1\x15"):
                yield from self._parquet(file)
            else:
                yield from recognise.articles(file)
        except NotArticles as error:
            if named:
                raise
            log.warning(f"skipped {error}")

    def _parquet(self, file: InputFile) -> Items:
        from meshmark.formats import parquet

        if self._allowance.limit is not None:  # a few bytes of it can stand for any amount of text
            raise NotArticles(file.name, "Parquet is not read here; save it as CSV or JSON Lines")
        return parquet.read(file)

    def _zip(self, file: InputFile, depth: int) -> Items:
        with TemporaryFile() as copy, _damage(file):  # a zip's index is at its end
            shutil.copyfileobj(file.stream, copy)
            archive = zipfile.ZipFile(copy)
            names = archive.namelist()
            if "xl/workbook.xml" in names:
                self._allowance.spend(sum(m.file_size for m in archive.infolist()), file.name)
                yield from excel.read_xlsx(file, archive)
            elif "[Content_Types].xml" in names or "mimetype" in names:
                problem = "this kind of document is not read; save it as .xlsx, CSV or plain text"
                raise NotArticles(file.name, problem)
            else:
                yield from self._members(file, _zip_members(file, archive), depth)

    def _members(
        self, file: InputFile, members: Iterable[tuple[str, IO[bytes]]], depth: int
    ) -> Items:
        if depth == _DEEPEST:
            raise file.error(f"archives are nested more than {_DEEPEST} deep")
        with _damage(file):
            for inner, member in members:
                if not _is_hidden(inner):
                    name = f"{file.name}/{inner}"
                    with unpacked(member, name) as stream:
                        yield from self._file(stream, name, named=False, depth=depth + 1)


def _zip_members(file: InputFile, archive: zipfile.ZipFile) -> Iterator[tuple[str, IO[bytes]]]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.flag_bits & 1:
            raise file.error("the archive has a password; unpack it first")
        if not member.is_dir():
            with archive.open(member) as stream:
                yield member.filename, stream


def _tar_members(file: InputFile) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file.stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and (stream := archive.extractfile(member)):
                yield member.name, stream


@contextmanager
def _damage(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, NotImplementedError, UnicodeError) as error:
        raise file.error(f"the archive is cut short or damaged ({error})") from None
