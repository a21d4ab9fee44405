"""What MeSH itself says of each heading, as a vector of text features."""

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.mesh import Vocabulary
from meshmark.text.analyzer import Analyzer


def definition_vectors(vocabulary: Vocabulary, analyzer: Analyzer) -> Rows:
    """Each heading read as an article: its name, then its scope note and entry terms."""
    texts = [
        Article(title=d.name, abstract=". ".join((d.scope_note, *d.terms[:12])))
        for d in vocabulary.descriptors
    ]
    return analyzer.analyze(texts).features


def term_features(vocabulary: Vocabulary, analyzer: Analyzer, width: int) -> Rows:
    """The features, among the first `width`, that a heading's name and first terms give."""
    texts = [
        Article(title=d.name, abstract=". ".join(d.terms[:12])) for d in vocabulary.descriptors
    ]
    features = analyzer.analyze(texts).features
    indptr, columns, _ = features.where(features.columns < min(width, 1 << 16)).largest(10)
    return Rows(indptr, columns.astype(np.uint16), np.ones(len(columns), np.uint8))


def unit_length(rows: Rows) -> Rows:
    row_of = rows.row_indices()
    lengths = np.sqrt(np.bincount(row_of, rows.values**2, rows.height))
    return rows._replace(values=(rows.values / lengths[row_of]).astype(np.float32))
