"""Reading streams of bytes, which may be compressed, within limits."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from meshmark.errors import InputError

LONGEST_RECORD = 32 << 20  # bytes or characters; above a full text or thousands of authors


_COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ\x00": lzma}


def too_long(source: object, line: int | None = None) -> InputError:
    problem = f"a record is longer than the limit of {LONGEST_RECORD >> 20} MB"
    return InputError(source, problem, f"line {line}" if line else "")


class _Raw(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _stream_of(read: Callable[[int], bytes]) -> IO[bytes]:
    return io.BufferedReader(_Raw(read), 1 << 16)


def peek(stream: IO[bytes], size: int) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still starts with them. Works on pipes too."""
    head = stream.read(size)
    again = io.BytesIO(head)
    return head, _stream_of(lambda size: again.read(size) or stream.read(size))


class Allowance:
    """A limit on the bytes read from any number of streams; None is no limit."""

    def __init__(self, limit: int | None) -> None:
        self.limit, self._spent = limit, 0

    def spend(self, size: int, source: object) -> None:
        self._spent += size
        if self.limit is not None and self._spent > self.limit:
            raise InputError(source, f"the input unpacks to over {self.limit:,} bytes, the limit")

    def watch(self, stream: IO[bytes], source: object) -> IO[bytes]:
        def read(size: int) -> bytes:
            data = stream.read(size)
            self.spend(len(data), source)
            return data

        return stream if self.limit is None else _stream_of(read)


@contextmanager
def unpacked(stream: IO[bytes], source: object) -> Iterator[IO[bytes]]:
    """Undo gzip, bzip2 or xz if the stream starts like one of them."""
    try:
        head, stream = peek(stream, 6)
        codec = next((c for magic, c in _COMPRESSIONS.items() if head.startswith(magic)), None)
        yield cast(IO[bytes], codec.open(stream) if codec else stream)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(source, f"the compressed file is cut short or damaged ({error})") from None
    except OSError as error:
        raise InputError(source, error.strerror or str(error)) from None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading, unpacking gzip, bzip2 or xz whatever the file is called."""
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None
    with raw, unpacked(raw, path) as stream:
        yield stream
