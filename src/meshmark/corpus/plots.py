"""Pictures of a corpus's headings, after Figure 2 of the PubMeSH paper."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from meshmark.corpus.stats import Statistics
from meshmark.errors import MeshmarkError
from meshmark.files.atomic import atomic_file
from meshmark.metrics.bands import BANDS

_KINDS = ("png", "svg", "pdf")
_BLUE, _GREY = "#1f66c1", "#5d6878"


def image_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in _KINDS:
        raise MeshmarkError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return kind


def plot_frequencies(statistics: Statistics, path: Path) -> None:
    kind = image_kind(path)
    if not statistics.headings:
        raise MeshmarkError("the articles have no MeSH headings to plot")
    figure = Figure(figsize=(14, 4.2), dpi=130, layout="constrained")
    for draw, axes in zip((_by_rank, _commonest, _per_article), figure.subplots(1, 3), strict=True):
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, statistics)
    with atomic_file(path) as stream:
        figure.savefig(stream, format=kind)


def _by_rank(axes: Axes, statistics: Statistics) -> None:
    shares = [share for _, share in statistics.commonest()]
    axes.loglog(range(1, len(shares) + 1), shares, color=_BLUE)
    axes.set(title="All headings", xlabel="Rank", ylabel="Share of articles")
    for band, least in BANDS.items():
        if shares[-1] < least < shares[0]:
            axes.axhline(least, color=_GREY, linewidth=0.6, linestyle="--")
            axes.annotate(band, (1, least), (0, 3), textcoords="offset points", color=_GREY)


def _commonest(axes: Axes, statistics: Statistics) -> None:
    names, shares = zip(*statistics.commonest(10), strict=True)
    axes.barh(range(len(names)), shares, color=_BLUE)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="The commonest", xlabel="Share of articles")


def _per_article(axes: Axes, statistics: Statistics) -> None:
    lengths = sorted(statistics.lengths.keys() - {0})
    axes.bar(lengths, [statistics.lengths[length] for length in lengths], color=_BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Headings per article", xlabel="Headings", ylabel="Articles")
