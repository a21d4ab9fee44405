"""Writing files and folders whole or not at all."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PARTIAL = ".*.????????.partial"  # the name of a file or folder that is still being written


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
