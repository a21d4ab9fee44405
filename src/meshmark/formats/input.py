"""One file on its way to a reader."""

import codecs
import io
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import IO

from meshmark.errors import InputError
from meshmark.files.streams import LONGEST_RECORD, too_long

HEAD = 1 << 20  # bytes from which a file's format and encoding are told

_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # the first that fits; see `encoding`
# Almost any bytes fit Windows-1252, but no Western text has these in it.
_NOT_WESTERN = re.compile(
    rb"[\x80-\xff](?:"
    rb"(?<=[\xc2-\xc5\xce\xcf])[\x80-\x90\x95-\xbf]|(?<=\xe2)[\x80-\x9f][\x80-\xbf]"  # UTF-8
    rb"|(?<=[\xa1-\xfe])[\xa1-\xfe]{2}|[\x80-\x9f\xa1-\xfe]{3}"  # a word in another script
    rb"|(?<=[\xa1\xa3\xa6])[\xa1-\xfe]"  # Chinese punctuation and Greek letters
    rb"|(?<=[\x82\x83\x88\x89\x8b])[\xa1-\xfe]|(?<=[\x83\x88\x89])[A-Za-z]"  # Japanese
    rb"|(?<=[a-z][\x80\x83\x86-\x8c\x8e\x9f\xb3\xb9])[a-z]{2}"  # Mac Roman or Polish letters
    rb")"
)
_ADVICE = "name the file's encoding with --encoding, or correct the line if it alone is wrong"

Columns = Mapping[str, str | Sequence[str]]

log = logging.getLogger("meshmark.formats")


class NotArticles(InputError):
    """A file of some other kind. In a folder or archive it is skipped with a warning."""


@dataclass(frozen=True)
class ReadOptions:
    keep_records: bool = True
    columns: Columns = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Deletion:
    """An update file's notice that these PMIDs have left PubMed."""

    pmids: list[str]


@dataclass
class InputFile:
    name: str
    head: bytes
    stream: IO[bytes]  # from the first byte, unpacked
    options: ReadOptions
    named: bool = True  # by the caller, rather than found in a folder or archive

    @cached_property
    def path(self) -> PurePath:
        """The name without `.gz` and the like."""
        return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", self.name, flags=re.I))

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(self.name, problem, f"line {line}" if line else "")

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        from charset_normalizer import from_bytes

        end = len(self.head)
        while end > HEAD - 1024 and self.head[end - 1] > 127:  # do not cut a character in two
            end -= 4
        # Its guesses from how messy the text looks go wrong on formulas and Greek letters.
        fits = from_bytes(
            self.head[:end], threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        names = (name for fit in fits for name in fit.could_be_from_charset)
        best = min(names, key=_ENCODINGS.index, default="utf_8")
        # Reading as UTF-8 what cannot be told stops at the first line that is not.
        return "utf_8" if best == "cp1252" and _NOT_WESTERN.search(self.head) else best

    @cached_property
    def start(self) -> str:
        """The head as text, with plain line ends."""
        text = self.head.decode(self.encoding, "replace").replace("\ufeff", "")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def chunks(self, errors: str = "strict") -> Iterator[str]:
        """The text in pieces, less the byte-order marks that joined files have anywhere."""
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)(errors), translate=True
        )
        assumed = self.encoding == "cp1252" and not self.options.encoding
        line, data = 1, b" "
        while data:
            data = self.stream.read(HEAD)
            if assumed and (sign := _NOT_WESTERN.search(data)):
                raise self._undecodable(line, data[: sign.start()])
            try:
                chunk = decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                raise self._undecodable(line, error.object[: error.start]) from None
            except UnicodeError:  # UTF-16 was asked for, and there is no byte-order mark
                raise self._undecodable(line, b"") from None
            line += chunk.count("\n")
            if chunk := chunk.replace("\ufeff", ""):
                yield chunk

    def _undecodable(self, line: int, before: bytes) -> InputError:
        line += len(re.findall(r"\r\n?|\n", before.decode(self.encoding, "replace")))
        name = codecs.lookup(self.encoding).name.upper().replace("CP1252", "Windows-1252")
        return self.error(f"the text here is not {name}; {_ADVICE}", line)

    def blocks(self, boundary: re.Pattern[str]) -> Iterator[tuple[int, str]]:
        """The text cut after each match, with the line on which each piece starts.

        A line end is put before and after the text, so that patterns can rely on those.
        """
        rest, line = "\n", 0
        for chunk in chain(self.chunks(), "\n"):
            rest, start = rest + chunk, 0
            for found in boundary.finditer(rest):
                block = rest[start : found.end()]
                yield line, block
                line, start = line + block.count("\n"), found.end()
            rest = rest[start:]
            if len(rest) > LONGEST_RECORD:
                raise too_long(self.name, line)
        yield line, rest

    def lines(self) -> Iterator[str]:
        rest, number = "", 1
        for chunk in self.chunks():
            *lines, rest = (rest + chunk).split("\n")
            number += len(lines)
            if len(rest) > LONGEST_RECORD:
                raise too_long(self.name, number)
            yield from (line + "\n" for line in lines)
        if rest:
            yield rest
