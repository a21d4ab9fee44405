"""`meshmark index`: assign headings to articles."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from meshmark.article import Article, Indexed, ResultCounts, Status
from meshmark.cli import _common as common
from meshmark.cli._console import fail_on, progress_bars, say
from meshmark.errors import MeshmarkError

_BRANCH = "a category letter, tree number, id or heading. Repeatable."


def command(
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help="Files, folders or archives; - is standard input."),
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            "--text", metavar="TEXT", help="A title, with any abstract on later lines. Repeatable."
        ),
    ] = None,
    pmid: Annotated[
        list[str] | None,
        Option(metavar="IDS", help="PMIDs to fetch from PubMed, as 123,456 or a file. Repeatable."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A model folder; by default the bundled model.")
    ] = None,
    destination: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, whose extension picks the format, or a folder for a file per input file.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="table, jsonl, bioasq, csv, tsv, xlsx, ris, medline or xml."),
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Put abstracts and all other fields into JSON Lines.")
    ] = False,
    threshold: Annotated[
        float | None, Option(help="Keep headings with at least this probability.")
    ] = None,
    top: Annotated[int | None, Option(metavar="N", help="Keep the N best headings.")] = None,
    precision: Annotated[
        float | None, Option(help="Aim at this share of right headings, instead of a threshold.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="BRANCH", help=f"Only headings under {_BRANCH}")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="BRANCH", help=f"No headings under {_BRANCH}")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why each heading was chosen (table and jsonl).")
    ] = False,
    any_scope: Annotated[
        bool, Option("--any-scope", help="Also index text that does not look biomedical.")
    ] = False,
    title_column: Annotated[str | None, common.TITLE] = None,
    abstract_column: Annotated[list[str] | None, common.ABSTRACT] = None,
    id_column: Annotated[str | None, common.ID] = None,
    pmid_column: Annotated[str | None, common.PMID] = None,
    sheet: common.Sheet = None,
    encoding: common.Encoding = None,
    latest: Annotated[
        bool, Option("--latest", help="Keep each PMID's last record, and drop deleted ones.")
    ] = False,
    cluster: common.Cluster = None,
) -> None:
    """Assign MeSH headings to the articles in files, to text, or to PMIDs."""
    from meshmark import formats

    if not (files or text or pmid):
        if sys.stdin is None or sys.stdin.isatty():
            raise MeshmarkError("nothing to index; give a file, --text or --pmid")
        files = ["-"]
    output = None if destination in (None, "-") else Path(str(destination))
    bulk = output is not None and _is_folder(str(destination), files or [])
    chosen = formats.output_for(
        output, format or ("jsonl" if bulk else None if output else "table")
    )
    if explain and chosen.name not in ("table", "jsonl"):
        raise MeshmarkError("--explain needs the table or jsonl format")
    columns = common.columns(
        title=title_column, abstract=abstract_column, id=id_column, pmid=pmid_column
    )
    reading: dict[str, Any] = {"columns": columns, "sheet": sheet, "encoding": encoding}
    options: dict[str, Any] = {"threshold": threshold, "top": top, "precision": precision}
    options |= {"keep": keep or (), "exclude": exclude or (), "explain": explain}
    options |= {"any_scope": True} if any_scope else {}
    if bulk:
        if text or pmid:
            raise MeshmarkError(f"{output} is a folder; name a file for --text or --pmid")
        if latest:
            raise MeshmarkError("--latest needs one output file; or run `corpus build` first")
        job = {"model": model, "format": chosen.name, "full": full, "cluster": cluster}
        return _index_folder(files or [], str(output), **job, **reading, **options)
    if cluster:
        raise MeshmarkError("--cluster needs a folder to write to, as in -o results/")
    if output:
        formats.check_destination(output, [*(files or ()), *(pmid or ())])
    elif chosen.name == "xlsx" and sys.stdout.isatty():
        raise MeshmarkError("a workbook cannot be shown here; write it with -o FILE.xlsx")

    records = chosen.needs_records or full
    articles = chain(
        formats.read(*files or (), **reading, latest=latest, keep_records=records),
        (
            Article.from_text(_decoded(pasted), f"text-{number}")
            for number, pasted in enumerate(text or (), 1)
        ),
        formats.fetch(formats.listed_pmids(pmid), keep_records=records) if pmid else (),
    )

    from meshmark.model.folder import ModelLoader

    loader = ModelLoader(model)  # which reads the model while Numba is imported
    from meshmark.model.indexer import Indexer

    results = Indexer(loader).index_all(articles, **options)
    if output and sys.stderr.isatty():
        results = _with_progress(results)
    counts = ResultCounts()
    formats.write(counts.count(results), output or sys.stdout.buffer, chosen.name, full=full)
    sys.stdout.flush()
    _report(counts.statuses, counts.repeats)


def _is_folder(output: str, inputs: list[str]) -> bool:
    path = Path(output)
    if path.exists():
        return path.is_dir()
    return output.endswith(("/", os.sep)) or (not path.suffix and any(map(os.path.isdir, inputs)))


def _index_folder(paths: list[str], folder: str, **arguments: Any) -> None:
    from meshmark.model.bulk import index_folder

    with progress_bars() as progress:
        done = index_folder(paths, folder, progress=progress, **arguments)
    if done.deleted:
        say(f"The input lists {done.deleted:,} deleted PMIDs; `corpus build` leaves those out.")
    say(f"Files indexed: {done.indexed:,}; done before: {done.earlier:,}.")
    _report(done.statuses, done.repeats)
    fail_on(done.failures, f"files that could not be indexed: {len(done.failures):,}")


def _report(counts: Counter[str], repeats: int) -> None:
    statuses = ", ".join(f"{counts[s]:,} {s}" for s in get_args(Status) if counts[s])
    total = counts.total()
    repeated = f"; {repeats:,} with the repeated PMID of an earlier one" if repeats else ""
    say(f"{total:,} article{'s' * (total != 1)}" + (f": {statuses}" if total else "") + repeated)


def _decoded(argument: str) -> str:
    """Bytes that the locale could not decode arrive as surrogates, which cannot be written."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _with_progress(results: Iterable[Indexed]) -> Iterator[Indexed]:
    with progress_bars() as report:
        for done, result in enumerate(results, 1):
            report("Indexing", done, None)
            yield result
