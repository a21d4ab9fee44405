"""Reading a file that is held as bytes, under the name that its owner knows."""

import logging
import os
import re
import threading
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from meshmark.article import Article
from meshmark.errors import InputError
from meshmark.formats import read
from meshmark.formats.input import log

UNPACKED_BYTES = 1_000_000_000


class _Warnings(logging.Handler):
    """Passes on what readers say in this thread, such as that a file in an archive was skipped."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._warn, self._thread = warn, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if threading.get_ident() == self._thread:
            self._warn(record.getMessage())


def read_upload(
    name: str,
    chunks: Iterable[bytes],
    keep_records: bool = False,
    warn: Callable[[str], None] = lambda warning: None,
) -> Generator[Article, None, None]:
    with TemporaryDirectory(prefix="meshmark-") as folder:
        # Plain text takes its id from the file's name, which must not lead out of the folder.
        safe = re.sub(r"[^\w. -]", "_", name)[-60:].strip(". ")
        path = Path(folder) / (safe or "upload")
        with path.open("wb") as copy:
            copy.writelines(chunks)

        def renamed(text: str) -> str:
            return text.replace(os.fspath(path), name).encode(errors="replace").decode()

        warnings = _Warnings(lambda warning: warn(renamed(warning)))
        log.addHandler(warnings)
        try:
            yield from read(path, keep_records=keep_records, max_bytes=UNPACKED_BYTES)
        except InputError as error:
            raise InputError(renamed(error.source), renamed(error.problem), error.place) from None
        finally:
            log.removeHandler(warnings)
