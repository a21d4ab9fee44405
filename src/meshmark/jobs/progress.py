"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a step's name, the units done, and the units in all if known."""


def silent(step: str, done: int, total: int | None) -> None:
    """Report nothing."""
