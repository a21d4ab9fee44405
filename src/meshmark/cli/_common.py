"""Options that several commands have."""

from typing import Annotated

from typer import Option

Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://host:8786.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Unless it is Unicode or Windows-1252.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The Excel sheet to read.")]
TITLE, ID, PMID = (
    Option(metavar="NAME", help=f"The column, key or dotted path with {holding}.")
    for holding in ("the title", "the record's id", "the PMID")
)
ABSTRACT = Option(
    metavar="NAME", help="The column, key or dotted path with the abstract. Repeat it to join some."
)


def columns(**named: str | list[str] | None) -> dict[str, str | list[str]]:
    given = {role: names for role, names in named.items() if names}
    return {r: n[0] if isinstance(n, list) and len(n) == 1 else n for r, n in given.items()}
