from pathlib import Path
from typing import Annotated

from typer import Option

from meshmark.cli._console import say


def command(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The new model.")],
    mesh: Annotated[
        Path | None, Option(metavar="FILE", help="The new year's descriptor XML.")
    ] = None,
    concepts: Annotated[
        Path | None, Option(metavar="FILE", help="A newer file of supplementary concepts.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A model folder; by default the bundled model.")
    ] = None,
    counts: Annotated[
        Path | None, Option(metavar="FILE", help="Articles per descriptor id, as for train.")
    ] = None,
) -> None:
    """Move a model to another year of MeSH without training it again, and list the changes."""
    from meshmark.mesh.counts import read_counts
    from meshmark.mesh.nlm import read_concepts, read_mesh
    from meshmark.model.upgrade import upgrade

    done = upgrade(
        model,
        read_mesh(mesh) if mesh else None,
        output,
        concepts=read_concepts(concepts) if concepts else (),
        counts=read_counts(counts) if counts else None,
    )
    if concepts:
        say(f"{done.added_concepts:,} concepts added and {done.deleted_concepts:,} deleted.")
    say(
        f"{len(done.added):,} headings added, {len(done.deleted):,} deleted and "
        f"{len(done.renamed):,} renamed. The model is in {output}."
    )
    for change, names in (("added", done.added), ("deleted", done.deleted)):
        for name in names:
            print(change, name, sep="\t")
    for before, after in done.renamed.items():
        print("renamed", before, after, sep="\t")
