"""Messages and progress bars, which go to standard error."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from meshmark.errors import MeshmarkError
from meshmark.jobs.progress import Progress


def say(message: str) -> None:
    print(message, file=sys.stderr)


def fail_on(failures: Sequence[str], summary: str) -> None:
    """End a job that went on past these."""
    for failure in failures:
        say(f"meshmark: {failure}")
    if failures:
        raise MeshmarkError(summary)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar a step on a terminal; one line a step in a log."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        console=console,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    tasks: dict[str, rich.TaskID] = {}

    def report(step: str, done: int, total: int | None) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step, total=total)
            if not console.is_terminal:
                say(step)
        bars.update(tasks[step], completed=done, total=total)

    with bars:
        yield report
