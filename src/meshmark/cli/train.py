import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from meshmark.cli._common import Cluster
from meshmark.cli._console import progress_bars, say
from meshmark.errors import MeshmarkError


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Labelled files or folders.")],
    mesh: Annotated[
        Path, Option(metavar="FILE", help="NLM's descriptor XML, such as desc2026.gz.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    concepts: Annotated[
        Path | None,
        Option(metavar="FILE", help="NLM's supplementary concept XML, such as supp2026.gz."),
    ] = None,
    out_of_scope: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="Examples of text that is not biomedical, to give no headings."
        ),
    ] = None,
    valid: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Articles to tune on. By default some are held out."),
    ] = None,
    counts: Annotated[
        Path | None,
        Option(metavar="FILE", help="Articles per descriptor id at large, to offset topic bias."),
    ] = None,
    recipe: Annotated[str, Option(metavar="NAME", help="See `meshmark recipes`.")] = "default",
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="PART.NAME=VALUE", help="Change a setting; may be repeated."),
    ] = None,
    seed: Annotated[
        int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random choice.")
    ] = 0,
    cluster: Cluster = None,
) -> None:
    """Train a model on articles that have MeSH headings. Repeat it to resume."""
    from meshmark.corpus.layout import split_paths, valid_parts
    from meshmark.formats.reading import read, read_items
    from meshmark.mesh.counts import read_counts
    from meshmark.mesh.nlm import read_concepts, read_mesh
    from meshmark.model.training import train

    if malformed := [change for change in changes or () if "=" not in change]:
        raise MeshmarkError(f"--set takes PART.NAME=VALUE, not {malformed[0]!r}")
    held_out = split_paths(valid, "valid") if valid else valid_parts(paths)
    folder = output.resolve()
    # Deleted afterwards, so it has a name that no one's own folder would have.
    checkpoints = folder.parent / f"{folder.name}.meshmark-checkpoints"
    with progress_bars() as progress:
        manifest = train(
            read_items(*split_paths(paths, "train")),
            read_mesh(mesh),
            output,
            concepts=read_concepts(concepts) if concepts else (),
            out_of_scope=read(*out_of_scope, keep_records=False) if out_of_scope else (),
            recipe=recipe,
            settings=dict(change.split("=", 1) for change in changes or ()),
            valid=read_items(*held_out) if held_out else None,
            counts=read_counts(counts) if counts else None,
            seed=seed,
            workdir=checkpoints,
            cluster=cluster,
            progress=progress,
        )
    shutil.rmtree(checkpoints, ignore_errors=True)
    training = manifest.training
    for reason, count in training["skipped"].items():
        say(f"Articles left out, {reason}: {count:,}")
    if unknown := training["unknown_headings"]:
        examples = "; ".join(training["commonest_unknown_headings"])
        say(f"Uses of headings that the vocabulary lacks: {unknown:,} ({examples})")
    if concepts and not training["concepts"]:
        say("Too few articles list their concepts, so the model will not assign any.")
    say(
        f"Trained on {training['articles']:,} articles; "
        f"micro-F1 {manifest.validation['micro_f1']:.3f} "
        f"on {training['validation_articles']:,} for validation. The model is in {output}."
    )
