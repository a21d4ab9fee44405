"""Holding articles out, so that rankers learn from evidence that was not fitted to them."""

from typing import NamedTuple

from meshmark.recipes.settings import FoldSettings


class Portion(NamedTuple):
    """Training articles that fit in memory: a shard, perhaps less one of its folds."""

    shard: int
    without_fold: int | None = None
    folds: int = 0  # in all


Schedule = tuple[Portion, ...]  # what a source is fitted to, in order


class Holdout(NamedTuple):
    """What each source is fitted to. The rankers' examples always come from the first shard."""

    whole: Schedule  # for the model
    held_out: list[Schedule]  # for each fold in use, a schedule that has none of its articles
    blocks: int  # of headings, for a source that can learn them apart
    most_threads: int


def cross_fitting(folds: FoldSettings) -> Holdout:
    """For one shard: fit once without each fold, and once on everything."""
    held_out = [(Portion(0, fold, folds.count),) for fold in range(min(folds.used, folds.count))]
    # Each fold is a copy of most of the shard, so few threads can have one.
    return Holdout((Portion(0),), list(held_out), blocks=1, most_threads=3)


def one_pass(shards: int, folds: FoldSettings) -> Holdout:
    """For several shards: pass over them once with the first last, and hold that one out."""
    whole = tuple(Portion(shard) for shard in (*range(1, shards), 0))
    return Holdout(whole, [whole[:-1]] * min(folds.used, folds.count), blocks=8, most_threads=8)


def holdout_for(shards: int, folds: FoldSettings) -> Holdout:
    return cross_fitting(folds) if shards == 1 else one_pass(shards, folds)
