from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from meshmark.cli._console import fail_on, progress_bars, say


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Gets MeSH's files and pubmed/.")],
    newest: Annotated[
        int | None, Option(min=0, metavar="N", help="Only the last N files; 0 for MeSH alone.")
    ] = None,
    updates: Annotated[bool, Option(help="The daily update files, after the baseline.")] = True,
    mesh_year: Annotated[
        int | None, Option(min=1999, metavar="YEAR", help="By default the current one.")
    ] = None,
    pubmed_url: Annotated[
        str | None, Option(metavar="URL", help="A mirror of NLM's pubmed folder.")
    ] = None,
    mesh_url: Annotated[
        str | None, Option(metavar="URL", help="A mirror of NLM's mesh folder.")
    ] = None,
) -> None:
    """Fetch MeSH and PubMed from NLM. Repeat it to resume, or to add new update files."""
    from meshmark.corpus.download import MESH, PUBMED, download

    with progress_bars() as progress:
        done = download(
            folder,
            newest=newest,
            updates=updates,
            mesh_year=mesh_year,
            pubmed_url=pubmed_url or PUBMED,
            mesh_url=mesh_url or MESH,
            progress=progress,
        )
    say(f"MeSH is in {done.mesh}.")
    if done.concepts:
        say(f"Its supplementary concepts are in {done.concepts}.")
    elif not done.failures:
        say("The server has no supplementary concepts for that year.")
    if newest != 0:
        counts = f"{len(done.fetched):,} fetched, {len(done.present):,} already there"
        say(f"PubMed's files are in {folder / 'pubmed'}: {counts}.")
    say("Courtesy of the U.S. National Library of Medicine.")
    fail_on(done.failures, "the download is incomplete; repeat the command to fetch the rest")
