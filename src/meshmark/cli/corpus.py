import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from meshmark.cli import _common as common
from meshmark.cli._console import progress_bars, say
from meshmark.cli._output import check_output, counted
from meshmark.errors import MeshmarkError

if TYPE_CHECKING:
    from meshmark.mesh import Vocabulary

app = Typer(help="Build a corpus, describe one, or draw a sample.", no_args_is_help=True)

Paths = Annotated[list[str], Argument(metavar="PATH", help="Files or folders of articles.")]
Mesh = Annotated[
    Path | None, Option(metavar="FILE", help="NLM's MeSH XML, if not the bundled model's year.")
]


class Method(StrEnum):
    random = "random"
    ontology = "ontology"


def _year(help: str) -> object:
    return Option(min=1, max=9999, metavar="YEAR", help=help)


@app.command()
def build(
    paths: Paths,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The corpus's folder.")],
    from_year: Annotated[int | None, _year("Only records published in this year or later.")] = None,
    to_year: Annotated[int | None, _year("Only those of this year or earlier.")] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only manual, curated or automated indexing. Repeatable."),
    ] = None,
    labelled: Annotated[bool, Option("--labelled", help="Only records with headings.")] = False,
    valid: Annotated[float, Option(metavar="SHARE", help="To validate on, by hash.")] = 0,
    test: Annotated[float, Option(metavar="SHARE", help="To test on, by hash.")] = 0,
    valid_from: Annotated[int | None, _year("Validate on records from this year on.")] = None,
    test_from: Annotated[int | None, _year("Test on records from this year on.")] = None,
    title_column: Annotated[str | None, common.TITLE] = None,
    abstract_column: Annotated[list[str] | None, common.ABSTRACT] = None,
    id_column: Annotated[str | None, common.ID] = None,
    pmid_column: Annotated[str | None, common.PMID] = None,
    sheet: common.Sheet = None,
    encoding: common.Encoding = None,
    cluster: common.Cluster = None,
) -> None:
    """Turn files into a Parquet corpus with the current version of each record, or update one."""
    from meshmark.corpus.building import build_corpus
    from meshmark.corpus.layout import Selection

    methods = tuple(sorted({name.lower() for name in method or ()}))
    rules = Selection(from_year, to_year, methods, labelled, valid, test, valid_from, test_from)
    with progress_bars() as progress:
        built = build_corpus(
            paths,
            output,
            None if rules == Selection() else rules,
            columns=common.columns(
                title=title_column, abstract=abstract_column, id=id_column, pmid=pmid_column
            ),
            sheet=sheet,
            encoding=encoding,
            cluster=cluster,
            progress=progress,
        )
    for reason, count in built.left_out.items():
        say(f"Records left out, {reason}: {count:,}")
    manifest = built.manifest
    sizes = (f"{manifest.records(s):,} {s or 'articles'}" for s in manifest.selection.splits)
    say(f"Files added: {built.added:,}; already in the corpus: {built.known:,}.")
    say(f"{output} is at revision {manifest.revision}: {', '.join(sizes)}.")


@app.command()
def stats(
    paths: Paths,
    mesh: Mesh = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Plot heading frequencies: .png, .svg or .pdf.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Count articles, headings, years and journals."""
    from meshmark.corpus.stats import describe
    from meshmark.files import fastjson
    from meshmark.formats import read

    check_output(plot, [*paths, mesh])
    if plot:
        from meshmark.corpus.plots import image_kind, plot_frequencies

        image_kind(plot)
    with progress_bars() as progress:
        articles = counted(read(*paths, keep_records=False), "Reading", progress)
        statistics = describe(articles, _vocabulary(mesh))
    summary = statistics.summary()
    print(fastjson.dumps(summary).decode() if json else "\n".join(_lines(summary)))
    if plot:
        plot_frequencies(statistics, plot)
        say(f"Wrote {plot}")


@app.command()
def sample(
    paths: Paths,
    size: Annotated[int | None, Option("--size", "-n", min=1, help="Articles to draw.")] = None,
    by: Annotated[
        Method, Option(help="At random, or from groups with the same third-level headings.")
    ] = Method.random,
    small_groups: Annotated[
        int, Option(min=0, help="By ontology: groups of under ten articles to take whole.")
    ] = 50_000,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same sample.")] = 0,
    mesh: Mesh = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .jsonl or .jsonl.gz file to write."),
    ] = None,
) -> None:
    """Draw a smaller training set from the articles that have headings."""
    from meshmark.corpus import sampling
    from meshmark.corpus.layout import split_paths

    check_output(output, [*paths, mesh])
    if output and not output.name.removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        raise MeshmarkError(f"{output}: a sample is JSON Lines; name it .jsonl or .jsonl.gz")
    corpus = sampling.Labelled(split_paths(paths, "train"))
    with progress_bars() as progress:
        articles = counted(corpus, "Reading", progress)
        if by is Method.ontology:
            corpus.require_two_passes()
            groups = sampling.ontology_groups(articles, _vocabulary(mesh))
            chosen = sampling.choose_by_group(groups, size, seed, small_groups)
            drawn = sampling.selected(counted(corpus, "Drawing", progress), chosen)
        elif size:
            drawn = iter(sampling.random_sample(articles, size, seed))
        else:
            raise MeshmarkError("say how many articles to draw, with --size")
        count = sampling.save_corpus(drawn, output or sys.stdout.buffer)
    short = f", fewer than the {size:,} asked for" if size and count < size else ""
    say(f"Drew {count:,} of {corpus.labelled:,} articles{short}.")
    if corpus.predicted:
        say(f"Articles left out for having only meshmark's own headings: {corpus.predicted:,}.")
    if corpus.unlabelled:
        say(f"Articles left out for having no headings: {corpus.unlabelled:,}.")


def _vocabulary(mesh: Path | None) -> "Vocabulary":
    from meshmark.mesh.nlm import read_mesh
    from meshmark.model.folder import load_vocabulary

    return read_mesh(mesh) if mesh else load_vocabulary()


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    for key, value in summary.items():
        label = key.replace("_", " ").capitalize()
        if not isinstance(value, dict):
            yield f"{label:<32} {value:>12,{'.1f' if isinstance(value, float) else 'd'}}"
        elif key == "bands":
            yield f"\n{'Frequency band':<32} {'Headings':>12} {'Uses':>12}"
            for name, band in value.items():
                yield f"  {name.replace('_', ' '):<30} {band['headings']:>12,} {band['uses']:>12,}"
        elif value:
            yield f"\n{label}"
            for name, amount in value.items():
                yield f"  {name:<30} {amount:>12{'.1%' if isinstance(amount, float) else ','}}"
