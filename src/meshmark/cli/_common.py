"""Options that several commands have."""

from typing import Annotated

from typer import Option

Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://host:8786.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Unless it is Unicode or Windows-1252.")
]
TITLE, ABSTRACT, ID, PMID = (
    Option(metavar="NAME", help=f"The column or JSON key with {holding}.")
    for holding in ("the title", "the abstract", "the record's id", "the PMID")
)


def columns(**named: str | None) -> dict[str, str]:
    return {role: name for role, name in named.items() if name}
