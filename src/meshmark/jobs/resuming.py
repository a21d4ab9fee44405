"""What a job needs in order to go on in the folder where an earlier run stopped."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from meshmark.errors import InputError, MeshmarkError
from meshmark.files.atomic import PARTIAL
from meshmark.formats.reading import files_in


@contextmanager
def exclusive(lock: Path, target: Path) -> Iterator[None]:
    """Keep a second run away from `target`. The system frees the lock of one that is killed."""
    held = FileLock(lock, blocking=False)
    try:
        held.acquire()
    except Timeout:
        raise MeshmarkError(f"another run of meshmark is writing to {target}") from None
    try:
        yield
    finally:
        held.release()


def sweep(folder: Path) -> None:
    """Delete the unfinished files that a killed run left."""
    for path in folder.rglob(PARTIAL):
        if path.is_file():
            path.unlink()


def digest(path: Path) -> str:
    """Tells whether a file is one that was already done, whatever its name and date are now."""
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None


def input_files(
    paths: Iterable[str | os.PathLike[str]], output: Path
) -> list[tuple[Path, Path | None]]:
    """Each file in order, with its path inside the folder that it was found in, if any."""
    found: list[tuple[Path, Path | None]] = []
    for path in map(Path, paths):
        if not (path.is_dir() or path.is_file()):
            stream = path.exists() or str(path) == "-"
            problem = "this job needs files, not a pipe" if stream else "No such file or directory"
            raise InputError(path, problem)
        source, target = path.resolve(), output.resolve()
        if source.is_relative_to(target) or target.is_relative_to(source):
            raise MeshmarkError(f"{output} overlaps the input {path}; write to another folder")
        if path.is_file():
            found.append((path.absolute(), None))
        elif files := files_in(path):
            found += [(file.absolute(), file.relative_to(path)) for file in files]
        else:
            raise InputError(path, "no articles found")
    return found
