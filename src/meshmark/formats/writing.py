"""From indexed articles to a file."""

import gzip
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from meshmark.article import Indexed
from meshmark.errors import MeshmarkError
from meshmark.files.atomic import atomic_file
from meshmark.formats.reading import files_in


class Output(NamedTuple):
    name: str
    extension: str
    media_type: str
    description: str
    needs_records: bool = True  # whether it makes use of `Article.record`


_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_TABLE = [
    (Output("table", ".txt", "text/plain", "Readable table", False), "terminal"),
    (Output("jsonl", ".jsonl", "application/x-ndjson", "JSON Lines", False), "jsonl"),
    (Output("bioasq", ".json", "application/json", "BioASQ submission"), "bioasq"),
    (Output("csv", ".csv", "text/csv", "CSV"), "delimited"),
    (Output("tsv", ".tsv", "text/tab-separated-values", "TSV"), "delimited"),
    (Output("xlsx", ".xlsx", _XLSX, "Excel"), "excel_output"),
    (Output("ris", ".ris", "application/x-research-info-systems", "RIS"), "ris"),
    (Output("medline", ".nbib", "application/nbib", "MEDLINE text"), "medline"),
    (Output("xml", ".xml", "application/xml", "PubMed XML"), "pubmed_xml_output"),
]
OUTPUTS = {output.name: output for output, _ in _TABLE}
_MODULES = {output.name: module for output, module in _TABLE}
_BY_EXTENSION = {output.extension: output for output in OUTPUTS.values()}
_BY_EXTENSION |= {".ndjson": OUTPUTS["jsonl"], ".medline": OUTPUTS["medline"]}


def output_for(destination: str | os.PathLike[str] | None, format: str | None = None) -> Output:
    """The format asked for, or else the one that the file's extension stands for."""
    if format:
        found = OUTPUTS.get(format.lower()) or _BY_EXTENSION.get(f".{format.lower()}")
        problem = f"{format!r} is not an output format"
    else:
        name = Path(destination or "").name
        found = _BY_EXTENSION.get(Path(name.lower().removesuffix(".gz")).suffix)
        problem = f"cannot tell the format from the name {name!r}" if name else "no format is given"
    if found is None:
        known = ", ".join(f"{output.name} ({output.extension})" for output in OUTPUTS.values())
        raise MeshmarkError(f"{problem}; the formats are {known}")
    return found


def check_destination(destination: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse a destination that is one of the inputs, under whatever name."""
    if not destination.is_file():
        return
    target = destination.stat()
    for path in inputs:
        for file in files_in(Path(path)) if Path(path).is_dir() else [path]:
            with suppress(OSError):  # `read` reports a missing input
                found = os.fstat(sys.stdin.fileno()) if file == "-" else Path(file).stat()
                if os.path.samestat(found, target):
                    raise MeshmarkError(f"{destination} is also an input; write to another file")


def write(
    results: Iterable[Indexed],
    destination: str | os.PathLike[str] | IO[bytes],
    format: str | None = None,
    *,
    full: bool = False,
) -> None:
    """Write to a binary stream, or to a file that appears only once it is complete.

    `format` is a key of `OUTPUTS`; for a file it defaults to the extension's, and a further `.gz`
    compresses. `full` puts the abstract and every other field into JSON Lines.
    """
    path = Path(destination) if isinstance(destination, str | os.PathLike) else None
    name = output_for(path, format).name
    options: dict[str, Any] = {"jsonl": {"full": full}, "tsv": {"separator": "\t"}}.get(name, {})  # type: ignore[assignment]
    with ExitStack() as stack:
        stream: Any = stack.enter_context(atomic_file(path)) if path else destination
        if path and path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        writer = import_module(f"meshmark.formats.{_MODULES[name]}")
        writer.write(results, cast(IO[bytes], stream), **options)
