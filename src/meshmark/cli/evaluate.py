from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from meshmark.article import Article
from meshmark.cli._console import progress_bars, say
from meshmark.cli._output import check_output, counted
from meshmark.errors import MeshmarkError

_BUNDLED = Path("bundled")


def command(
    paths: Annotated[
        list[str], Argument(metavar="PATH", help="Files or folders of indexed articles.")
    ],
    model: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A model folder, or 'bundled' (the default)."),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Another system's headings, such as a BioASQ submission."),
    ] = None,
    mesh: Annotated[
        Path | None, Option(metavar="FILE", help="Score in this MeSH XML, not the model's year.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="Assign headings with at least this score.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Assign at most this many headings.")
    ] = None,
    title_only: Annotated[
        bool, Option("--title-only", help="Hide abstracts from the model.")
    ] = False,
    text_only: Annotated[
        bool, Option("--text-only", help="Hide journals, years and keywords.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML page with error analysis.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one flat JSON object.")] = False,
) -> None:
    """Score a model, or another system's predictions, against articles' own headings.

    Give --model and --predictions twice in all to compare two systems with a paired test.
    """
    from meshmark.corpus.layout import split_paths
    from meshmark.files import fastjson
    from meshmark.formats import read
    from meshmark.mesh.nlm import read_mesh
    from meshmark.report import evaluate, evaluate_predictions, write_report
    from meshmark.report.summary import flat_scores, score_table
    from meshmark.report.wording import caveats

    files = predictions or []
    folders = model or ([] if files else [_BUNDLED])
    names = _names([*folders, *map(Path, files)])
    if files and (title_only or text_only):
        raise MeshmarkError("--title-only and --text-only apply to models, not to --predictions")
    check_output(report, [*paths, *folders, *files, mesh])

    scorers = []
    for folder in folders:
        from meshmark.model.indexer import Indexer

        indexer = Indexer.load(None if folder == _BUNDLED and not folder.is_dir() else folder)
        scorers.append(
            partial(evaluate, indexer=indexer, title_only=title_only, text_only=text_only)
        )
    scorers += [partial(evaluate_predictions, predictions=file) for file in files]

    articles: Iterable[Article] = read(*split_paths(paths, "test"), keep_records=False)
    if len(scorers) > 1:
        articles = list(articles)
    systems = {}
    vocabulary, frequency = read_mesh(mesh) if mesh else None, None
    with progress_bars() as progress:
        for name, score in zip(names, scorers, strict=True):
            systems[name] = done = score(
                counted(articles, f"Scoring: {name}", progress),
                threshold=threshold,
                top=top,
                vocabulary=vocabulary,
                frequency=frequency,
            )
            # A second system is scored on the same headings, in the same bands.
            vocabulary, frequency = done.vocabulary, done.frequency
    for name, evaluation in systems.items():
        for note in caveats(evaluation):
            say(f"{name}: {note}" if len(systems) > 1 else note)

    if report:
        conditions = {
            f"From {', '.join(paths)}.": True,
            "Abstracts were hidden.": title_only,
            "Journals, years and keywords were hidden.": text_only,
            f"Threshold {threshold}.": threshold is not None,
            f"At most {top} headings an article.": top,
        }
        write_report(report, systems, " ".join(text for text, holds in conditions.items() if holds))
        say(f"Wrote {report}")
    # Last, so that a closed pipe cannot cost the report.
    print(fastjson.dumps(flat_scores(*systems.values())).decode() if json else score_table(systems))


def _names(paths: list[Path]) -> list[str]:
    """What to call the systems: as little of their paths as tells them apart."""
    if len(paths) > 2:
        raise MeshmarkError("give one system to score or two to compare, not more")
    names = ["Bundled model" if path == _BUNDLED else path.resolve().name for path in paths]
    if len(set(names)) == len(names):
        return names
    return [str(paths[0]), str(paths[1]) + " (again)" * (paths[0] == paths[1])]
