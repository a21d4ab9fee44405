"""Opening compressed files, and writing files and folders whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import re
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from meshmark.errors import InputError

LONGEST_RECORD = 32 << 20  # bytes or characters; above a full text or thousands of authors

PARTIAL = ".*.????????.partial"  # the name of a file or folder that is still being written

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


def _beside(path: Path, ending: str = "partial") -> Path:
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.{ending}")


@contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Try to lock a file or folder. The system frees the lock of a run that is killed."""
    if sys.platform == "win32":  # which itself refuses to delete a file that is open
        yield path.is_file()
        return
    import fcntl

    handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:  # it is in use, or the file system has no locks
            yield False
        else:
            yield True
    finally:
        os.close(handle)


def _clear_partials(path: Path) -> None:
    """Delete what killed runs left of this file or folder, and nothing that a live one writes."""
    is_partial = re.compile(rf"\.{re.escape(path.name[:50])}\.[0-9a-f]{{8}}\.partial").fullmatch
    with suppress(OSError), os.scandir(path.parent) as entries:
        for left in [Path(entry.path) for entry in entries if is_partial(entry.name)]:
            with suppress(OSError), _locked(left) as is_abandoned:
                if is_abandoned and left.is_dir():
                    shutil.rmtree(left)
                elif is_abandoned:
                    left.unlink()


@contextmanager
def atomic_file(path: Path, *, tidy: bool = True) -> Iterator[IO[bytes]]:
    """Write a file that replaces `path` only once it is complete.

    With `tidy`, it first lists the folder to clear what killed runs left of the same file.
    """
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        with path.open("wb") as stream:
            yield stream
        return
    name, path = str(path), path.resolve()
    if tidy:
        _clear_partials(path)
    partial = _beside(path)
    try:
        stream = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None
    try:
        with _locked(partial):
            with stream:
                if path.exists():
                    shutil.copymode(path, partial)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Fill a folder that replaces `path` only once it is complete."""
    path = path.resolve()
    _clear_partials(path)
    # A run killed between the two renames leaves the earlier folder, which is never cleared.
    partial, earlier = _beside(path), _beside(path, "earlier")
    partial.mkdir(parents=True)
    try:
        with _locked(partial):
            yield partial
            if path.exists():
                path.rename(earlier)
            partial.rename(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)
