"""Smaller training sets. Samples keep the order of the input, and the seed fixes them."""

import random
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from meshmark.article import LABEL_FIELDS, ONLY_PREDICTIONS, Article, Indexed, Status
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import read, write
from meshmark.mesh import Vocabulary

# From the appendix of Mustafa, Boutalbi and Iurshina's paper on link prediction.
_DEPTH = 3  # parts in a tree number: Adult is M01.060.116
_SMALL, _LARGE = 10, 200  # a group with fewer articles is small, and one with more is large
_MIDDLE_SHARE, _LARGE_SHARE = 0.1, 0.05
SMALL_GROUPS = 50_000


class Labelled:
    """The articles in some files that have headings. Each pass reads the files again."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self.paths = list(paths)
        self.labelled = self.unlabelled = self.predicted = 0

    def __iter__(self) -> Iterator[Article]:
        self.labelled = self.unlabelled = self.predicted = 0
        for article in read(*self.paths, keep_records=False):
            if article.indexing:
                self.labelled += 1
                yield article.without_predictions()
            elif article.has_only_predictions:
                self.predicted += 1
            else:
                self.unlabelled += 1
        if not self.labelled:
            ours = f"; there are {self.predicted:,} {ONLY_PREDICTIONS}" if self.predicted else ""
            total = self.unlabelled + self.predicted
            raise MeshmarkError(f"none of the {total:,} articles has MeSH headings{ours}")

    def require_two_passes(self) -> None:
        for path in self.paths:
            if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
                raise InputError(path, "sampling by ontology reads twice, so it cannot use a pipe")


def random_sample(articles: Iterable[Article], size: int, seed: int = 0) -> list[Article]:
    """`size` articles, or all if there are fewer, in one pass that holds no more than that."""
    choose = random.Random(seed).randrange
    kept: list[tuple[int, Article]] = []
    for position, article in enumerate(articles):
        if position < size:
            kept.append((position, article))
        elif (slot := choose(position + 1)) < size:
            kept[slot] = position, article
    return [article for _, article in sorted(kept, key=lambda pair: pair[0])]


def ontology_groups(articles: Iterable[Article], vocabulary: Vocabulary) -> np.ndarray:
    """A number for each article, shared by those with the same set of third-level headings."""
    level = {n for place, n in vocabulary.tree.items() if place.count(".") == _DEPTH - 1}
    numbers: dict[tuple[int, ...], int] = {}
    groups = array("i")
    for article in articles:
        key = tuple(sorted(level.intersection(map(vocabulary.resolve, article.headings))))
        groups.append(numbers.setdefault(key, len(numbers)))
    return np.array(groups)


def choose_by_group(
    groups: np.ndarray, size: int | None = None, seed: int = 0, small_groups: int = SMALL_GROUPS
) -> np.ndarray:
    """Whether to take each article: a share of every bigger group, and some small groups whole.

    If that gives more than `size`, the choice is thinned at random.
    """
    generator = np.random.default_rng(seed)
    sizes = np.bincount(groups)
    quotas = np.round(sizes * np.where(sizes > _LARGE, _LARGE_SHARE, _MIDDLE_SHARE))
    small = generator.permutation(np.flatnonzero(sizes < _SMALL))
    quotas[small] = 0
    quotas[small[:small_groups]] = sizes[small[:small_groups]]

    order = np.lexsort((generator.random(len(groups)), groups))
    place_in_group = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    chosen = generator.permutation(order[place_in_group < np.repeat(quotas, sizes)])[:size]
    return np.bincount(chosen, minlength=len(groups)) > 0


def selected(articles: Iterable[Article], chosen: np.ndarray) -> Iterator[Article]:
    """The chosen articles, from a second pass over those that were grouped."""
    count = 0
    for count, article in enumerate(articles, 1):
        if count <= len(chosen) and chosen[count - 1]:
            yield article
    if count != len(chosen):
        raise MeshmarkError("the input changed between the two passes that ontology sampling makes")


def save_corpus(articles: Iterable[Article], destination: str | Path | IO[bytes]) -> int:
    """Write JSON Lines that `read` gives back whole, and return how many."""
    count = 0

    def results() -> Iterator[Indexed]:
        nonlocal count
        for article in articles:
            count += 1
            status: Status = "ok" if article.abstract else "title-only"
            # Its own types and concepts are written as existing ones, if it records any.
            bare = replace(article, headings=())
            yield Indexed(bare, status, list(article.headings), unasked=LABEL_FIELDS)

    write(results(), destination, "jsonl", full=True)
    return count
