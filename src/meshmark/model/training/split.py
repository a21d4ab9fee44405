"""Choosing the articles to train and validate on."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from meshmark.article import Article
from meshmark.corpus.shards import Shards, Tally, opening
from meshmark.errors import MeshmarkError
from meshmark.formats.input import Deletion
from meshmark.jobs.progress import Progress
from meshmark.mesh import Vocabulary

_MIN_ARTICLES = 20
_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.1, 2000
_MAX_VALID = 20_000  # of those given; more would not change a calibration or a threshold


def set_aside(
    articles: Iterable[Article | Deletion],
    valid: Iterable[Article | Deletion] | None,
    vocabulary: Vocabulary,
    folder: Path,
    shard: int,
    seed: int,
    tally: Tally,
    progress: Progress,
) -> tuple[Shards, list[Article]]:
    """The training articles on disk and the validation articles in memory, with none in both."""
    held_out: list[Article] = []
    if valid is not None:
        place = folder / "valid"
        given = Shards.write(valid, vocabulary, place, _MAX_VALID, tally, progress, "validation")
        held_out = given.read(0, headings=True).articles
        tally.skipped["more than validation needs"] += given.articles - len(held_out)
    place = folder / "train"
    shards = Shards.write(articles, vocabulary, place, shard, tally, progress, "training", held_out)
    if valid is not None:
        require_enough(shards.articles, tally)
        return shards, held_out
    # Copies of an article share a shard, so the first has all those of the ones drawn from it.
    first = shards.read(0, headings=True)
    size = max(1, min(round(len(first.articles) * _HELD_OUT_SHARE), _MAX_HELD_OUT))
    drawn = np.random.default_rng(seed).permutation(len(first.articles))[:size]
    held_out = [first.articles[i] for i in drawn]
    openings = set(map(opening, held_out))
    gone = first.serials[np.array([opening(a) in openings for a in first.articles], np.bool_)]
    tally.skipped["also among the validation articles"] += len(gone) - len(held_out)
    require_enough(len(first.articles) - len(gone), tally)
    return shards.without(gone), held_out


def require_enough(articles: int, tally: Tally, unreadable: int = 0) -> None:
    if articles < _MIN_ARTICLES:
        tally.skipped["without English text"] += unreadable
        skipped = "".join(f"; {count:,} {reason}" for reason, count in (+tally.skipped).items())
        raise MeshmarkError(
            f"training needs at least {_MIN_ARTICLES} labelled articles beside those for "
            f"validation, and has {articles}{skipped}"
        )
