"""Any number of made-up training articles, for measuring time and memory but never accuracy.

Each is a real article with a third of its abstract from another, some of its headings redrawn by
PubMed's counts, and a few invented words. Those come from a power law, so the vocabulary grows
without end, as real text's does.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meshmark import Article, Heading, read
from meshmark.formats import parquet
from meshmark.mesh.counts import read_counts

FILE = 25_000  # articles
HEAPS = 0.6  # distinct invented words grow as the articles to this power
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


def invented(number: int) -> str:
    word = "x"
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        word = _SYLLABLES[digit] + word
    return word


def articles(data: Path, count: int) -> Iterator[list[Article]]:
    real = list(read(data / "corpus/train", keep_records=False))
    counts = read_counts(data / "mesh/pubmed-counts.tsv")
    ids, shares = list(counts), np.array(list(counts.values())) / sum(counts.values())
    rng = np.random.default_rng(0)
    for start in range(0, count, FILE):
        size = min(FILE, count - start)
        pairs = rng.integers(len(real), size=(size, 2)).tolist()
        words = (8000 * rng.pareto(1 / HEAPS - 1, (size, 8))).clip(max=1e15).astype(int).tolist()
        drawn = rng.choice(len(ids), (size, 2), p=shares).tolist()
        part = []
        for n, ((a, b), numbers, redrawn) in enumerate(zip(pairs, words, drawn, strict=True)):
            base, other, new = real[a], real[b].abstract, [invented(w) for w in numbers]
            own = base.abstract[: 2 * len(base.abstract) // 3]
            major = None if base.headings[0].major is None else False
            part.append(
                Article(
                    pmid=str(100_000_000 + start + n),
                    title=f"{base.title} {new[0]}",
                    abstract=" ".join([own, *new[1:], other[2 * len(other) // 3 :]]),
                    journal=base.journal,
                    year=base.year,
                    headings=(
                        *base.headings[2:],
                        *(Heading(ids[h], "", 1, major) for h in redrawn),
                    ),
                )
            )
        yield part


def write(data: Path, count: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    words: set[str] = set()
    for number, part in enumerate(articles(data, count)):
        with (folder / f"{number:04}.parquet").open("wb") as stream:
            parquet.write_table(parquet.to_table(part), stream)
        words.update(word for article in part for word in article.abstract.lower().split())
        if number & (number + 1) == 0:
            print(f"{number * FILE + len(part):,} articles: {len(words):,} distinct words")
