"""The records of a JSON file of any size, which may stand in sequence, in a list or in wrappers."""

import json
import re
from collections.abc import Iterator
from typing import Any

from meshmark.files import fastjson
from meshmark.files.streams import LONGEST_RECORD, too_long
from meshmark.formats import wrappers
from meshmark.formats.input import HEAD, InputFile
from meshmark.formats.mapping import Chosen, chosen_paths

_OLD_BIOASQ = re.compile(r"\A\s*\{\s*'articles'\s*[:=]")
_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder(strict=False).raw_decode
_LARGE = object()  # stands for a value that is to be walked rather than loaded

Records = Iterator[tuple[int, Any]]


def records(file: InputFile) -> Records:
    """Yield each record with the line on which it, or its wrapper, starts."""
    # BioASQ's dumps have stray bytes, which must not cost the other millions of articles.
    is_dump = file.head.startswith((b"{'articles'", b'{"articles"')) and b'"meshMajor"' in file.head
    if is_dump:
        file.encoding = file.options.encoding or "utf_8"
    cursor = _Cursor(file, "replace" if is_dump else "strict")
    chosen, first = chosen_paths(file.options.columns), True
    while mark := cursor.next():
        line = cursor.line
        if mark == "[":
            yield from _items(cursor, chosen)
        elif (value := cursor.value(HEAD if mark == "{" else None)) is _LARGE:
            yield from _walk(cursor, chosen, 0)
        else:
            for record in wrappers.records_in(value, chosen, alone=first and not cursor.next()):
                yield line, record
        first = False


def _items(cursor: "_Cursor", chosen: Chosen) -> Records:
    cursor.expect("[")
    while not cursor.skip("]"):
        cursor.next()
        line = cursor.line
        for record in wrappers.records_in(cursor.value(), chosen):
            yield line, record
        if cursor.next() != "]":
            cursor.expect(",")


def _walk(cursor: "_Cursor", chosen: Chosen, depth: int) -> Records:
    """Stream the long lists of records in an object, and load the rest of it."""
    line, start, streamed = cursor.line, cursor.position, False
    rest: dict[str, Any] = {}
    cursor.expect("{")
    while not cursor.skip("}"):
        name = str(cursor.value())
        cursor.expect(":")
        before, mark = cursor.position, cursor.next()
        value = cursor.value(HEAD if mark in "[{" and depth < wrappers.DEEPEST else None)
        if value is not _LARGE:
            rest[name] = value
        elif inner := _streamed(cursor, rest, name, chosen, depth):
            yield from inner
            streamed, start = True, start + cursor.position - before
        else:
            rest[name] = cursor.value()
        cursor.check_length(start, line)
        if cursor.next() != "}":
            cursor.expect(",")
    for record in wrappers.records_in(rest, chosen, alone=not depth):
        if not (streamed and record is rest):
            yield line, record


def _streamed(
    cursor: "_Cursor", parent: dict[str, Any], name: str, chosen: Chosen, depth: int
) -> Records | None:
    """The records in the large value that starts here, unless it is a part of one."""
    if cursor.next() == "{":
        return None if wrappers.is_record(parent, chosen) else _walk(cursor, chosen, depth + 1)
    first = cursor.first_item()
    if isinstance(first, dict) and wrappers.holds_records(parent, name, first, chosen, not depth):
        return _items(cursor, chosen)
    return None


class _Cursor:
    """Walks the punctuation between records, and leaves each record to a JSON library."""

    def __init__(self, file: InputFile, errors: str) -> None:
        self._file, self._chunks = file, file.chunks(errors)
        self._text = _OLD_BIOASQ.sub('{"articles":', next(self._chunks, ""))
        self._at, self._dropped, self.line = 0, 0, 1
        self._has_lines = True  # a value a line, which the faster library can take

    @property
    def position(self) -> int:
        return self._dropped + self._at

    def check_length(self, start: int, line: int) -> None:
        if self.position - start > LONGEST_RECORD:
            raise too_long(self._file.name, line)

    def _more(self) -> bool:
        more = next(self._chunks, "")
        self._text, self._dropped, self._at = self._text[self._at :] + more, self.position, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def next(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            mark = self._text[self._at : self._at + 1]
            if mark and not mark.isspace():
                return mark
            if mark:
                self._move(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            elif not self._more():
                return ""

    def skip(self, mark: str) -> bool:
        found = self.next() == mark
        self._at += found
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self._malformed(f"Expecting {mark!r}")

    def first_item(self) -> Any:
        """The first item of the list that starts here, without moving past it."""
        start = _SPACE.match(self._text, self._at + 1).end()  # type: ignore[union-attr]
        try:
            return _decode(self._text, start)[0]
        except (ValueError, RecursionError):  # reading it will say what is wrong
            return {} if self._text.startswith("{", start) else None

    def value(self, most: int | None = None) -> Any:
        """The next value, or `_LARGE` and no move if it has more than `most` characters."""
        if self.next() == "{" and self._has_lines and (end := self._text.find("\n", self._at)) > 0:
            try:
                value = fastjson.loads(self._text[self._at : end])
            except ValueError:
                self._has_lines = False
            else:
                self._at = end
                return value
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # Only a string that is still open, or a fault at the very end, may yet be mended.
                unfinished = error.msg.startswith("Unterm") or len(self._text) - error.pos < 16
                if len(self._text) - self._at > LONGEST_RECORD:
                    raise too_long(self._file.name, self.line) from None
                if most and unfinished and len(self._text) - self._at > most // 2:
                    return _LARGE
                place = self.line + self._text.count("\n", self._at, error.pos)
                if not (unfinished and self._more()):
                    raise self._malformed(error.msg.removesuffix(" at"), place) from None
            except (RecursionError, ValueError):
                raise self._malformed("it nests too deeply or has an endless number") from None
            else:
                length = end - self._at
                # A number at the very end may go on in the next piece.
                if end < len(self._text) or type(value) not in (int, float) or not self._more():
                    self._move(self._at + length)
                    return value

    def _malformed(self, detail: str, line: int | None = None) -> Exception:
        return self._file.error(f"the JSON is cut short or malformed ({detail})", line or self.line)
