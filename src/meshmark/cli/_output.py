"""Checking where a result is to go, and counting articles on their way to it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from meshmark.article import Article
from meshmark.errors import MeshmarkError
from meshmark.jobs.progress import Progress


def check_output(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Refuse a place that cannot be written or is an input, before the work is done."""
    from meshmark.formats import check_destination

    if output is None:
        return
    if output.is_dir():
        raise MeshmarkError(f"{output} is a folder; name a file")
    if not output.parent.is_dir():
        raise MeshmarkError(f"{output}: there is no folder {output.parent}")
    check_destination(output, filter(None, inputs))


def counted(articles: Iterable[Article], step: str, progress: Progress) -> Iterator[Article]:
    done = 0
    for article in articles:
        if done % 256 == 0:
            progress(step, done, None)
        done += 1
        yield article
    progress(step, done, done)
