"""The headings that articles came with, as a matrix over a vocabulary."""

from collections import Counter
from collections.abc import Iterable

from meshmark.arrays.sparse import Rows
from meshmark.article import Heading
from meshmark.mesh.vocabulary import Vocabulary


def label_matrix(
    indexings: Iterable[Iterable[Heading]], vocabulary: Vocabulary
) -> tuple[Rows, Counter[str]]:
    """One sorted row of heading numbers an article, and a count of the headings not found."""
    rows = []
    unknown: Counter[str] = Counter()
    for headings in indexings:
        row = set()
        for heading in headings:
            number = vocabulary.resolve(heading)
            if number is None:
                unknown[heading.name or heading.ui] += 1
            else:
                row.add(number)
        rows.append(sorted(row))
    return Rows.from_lists(rows), unknown
