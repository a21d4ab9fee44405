"""The evaluation report: one HTML file that loads nothing from elsewhere and runs no script."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from meshmark.errors import MeshmarkError
from meshmark.files.atomic import atomic_file
from meshmark.mesh import CATEGORIES
from meshmark.metrics.bootstrap import Estimate
from meshmark.metrics.evaluation import Evaluation, paired_differences
from meshmark.metrics.flat import Counts
from meshmark.report import wording
from meshmark.report.details import Breakdown, choose_examples
from meshmark.report.errors import KINDS


class _System(NamedTuple):
    letter: str
    name: str
    estimates: dict[str, Estimate]
    scores: dict[str, float | None]
    categories: dict[str, Counts]
    types: dict[str, Counts]
    details: Breakdown
    caveats: list[str]


def write_report(path: str | Path, systems: Mapping[str, Evaluation], about: str = "") -> None:
    """Report on one named system, or compare two. `about` says what the articles are."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    if len(systems) not in (1, 2):
        raise MeshmarkError(f"a report is on one system or two, not {len(systems)}")
    evaluations = list(systems.values())
    shown = [
        _System(
            letter,
            name,
            e.estimates,
            e.scores(),
            e.by_category(),
            e.answers.labels.by_type,
            Breakdown(e),
            wording.caveats(e),
        )
        for letter, (name, e) in zip("AB", systems.items(), strict=False)
    ]
    first = evaluations[0]
    by_heading = first.by_heading()
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"score": "{:.3f}".format, "thousands": "{:,.0f}".format}
    page = templates.get_template("report.html").render(
        systems=shown,
        difference=paired_differences(*evaluations) if len(shown) == 2 else {},
        about=about,
        answers=first.answers,
        group_sizes={name: by_heading.total(mask).true for name, mask in first.groups.items()},
        examples=choose_examples(evaluations),
        wording=wording,
        categories=CATEGORIES,
        kinds=KINDS,
        version=version("meshmark"),
    )
    with atomic_file(Path(path)) as stream:
        stream.write(page.encode(errors="replace"))
