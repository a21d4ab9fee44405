"""The compiled routines against plain references, on seeded random input."""

import random
import re

import numpy as np
import pytest
from scipy import sparse

from meshmark.arrays.kernels import find, hash_table, mix_all, pack, sigmoid
from meshmark.arrays.sparse import Rows
from meshmark.article import Article
from meshmark.corpus.weighting import article_weights
from meshmark.evidence.support.postings import Postings
from meshmark.evidence.support.svm import fit_heading
from meshmark.evidence.support.vectors import Vectors
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.ranking.candidates import best
from meshmark.ranking.network import Examples, Network, NetworkSettings, compact
from meshmark.text.analyzer import Analyzer
from meshmark.text.features import FeatureSettings
from meshmark.text.terms import NESTED
from meshmark.text.tokens import tokenize

seeds = pytest.mark.parametrize("seed", range(5))


@seeds
def test_tokens_are_runs_of_letters_or_digits(seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("abéZ019 -.,(β", k=rng.randrange(40))) for _ in range(100)]
    tokens = tokenize(texts)
    words = {}
    for row, text in enumerate(texts):
        found = tokens.values[tokens.row(row)]
        spans = [(t["start"], t["end"]) for t in found]
        assert spans == [m.span() for m in re.finditer(r"[abéZ]+|\d+|β", text)]
        for (start, end), hashed in zip(spans, found["word"], strict=True):
            assert words.setdefault(text[start:end], hashed) == hashed
    assert len(set(words.values())) == len(words)


@seeds
def test_every_occurrence_of_a_term_is_found(seed):
    rng = random.Random(seed)
    words = ["bam", "cog", "dig", "fox", "gum"]
    terms = sorted({" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(25)})
    vocabulary = Vocabulary.from_descriptors(
        [Descriptor(f"D{n:06}", term) for n, term in enumerate(terms)]
    )
    articles = [Article(title=" ".join(rng.choices(words, k=12))) for _ in range(30)]
    mentions = (
        Analyzer.fit(lambda: [articles], vocabulary, (), FeatureSettings())
        .analyze(articles)
        .mentions
    )
    for row, article in enumerate(articles):
        spans = {
            (n, start, start + len(term))
            for n, term in enumerate(terms)
            for start in range(len(article.title))
            if article.title.startswith(term, start)
        }
        expected = {
            (n, a, b, any(c <= a and b <= d and (a, b) != (c, d) for _, c, d in spans))
            for n, a, b in spans
        }
        own = zip(
            mentions.columns[mentions.row(row)], mentions.values[mentions.row(row)], strict=True
        )
        assert {(n, m["start"], m["end"], bool(m["flags"] & NESTED)) for n, m in own} == expected


@seeds
def test_a_hash_table_has_what_was_put_in_it(seed):
    hashes = mix_all(np.arange(400), np.full(400, seed))
    table = hash_table(pack(hashes[:300], np.arange(300)))
    assert [find(table, hashed) for hashed in hashes] == [*range(300), *[-1] * 100]


@seeds
def test_best_is_a_stable_sort_cut_short(seed):
    rng = np.random.default_rng(seed)
    rows = Rows.from_lists([range(n) for n in rng.integers(0, 40, 30)])
    scores = rng.integers(-9, 9, len(rows.columns)).astype(np.float32)
    indptr, entries = best(rows, scores, 12)
    for row in range(rows.height):
        expected = rows.indptr[row] + np.argsort(-scores[rows.row(row)], kind="stable")[:12]
        assert entries[indptr[row] : indptr[row + 1]].tolist() == expected.tolist()


@seeds
@pytest.mark.parametrize("floor", [-9, 0.1])
def test_postings_give_the_matrix_product(seed, floor):
    rng = np.random.default_rng(seed)
    # At this width, some articles change few enough scores to have them listed, and some do not.
    weights = sparse.random_array((50, 835), density=0.3, rng=rng)
    vectors = sparse.random_array((20, 50), density=0.2, rng=rng)
    bias = -rng.random(835)
    given = Rows.from_lists([rng.choice(835, 4, replace=False) for _ in range(20)])
    scored = Postings.from_weights(Rows.from_scipy(weights), bias).score(
        Rows.from_scipy(vectors), given, 6, floor
    )
    for row, exact in enumerate((vectors @ weights).toarray() + bias):
        columns = scored.columns[scored.row(row)].tolist()
        assert columns[:4] == given.columns[given.row(row)].tolist()
        assert len(set(columns)) == len(columns) <= 10
        assert scored.values[scored.row(row), 0] == pytest.approx(exact[columns], abs=0.03)
        assert np.delete(exact, columns).max() <= np.sort(exact)[-6] + 0.03


@seeds
def test_combining_vectors_passes_over_columns_that_the_table_lacks(seed):
    rng = np.random.default_rng(seed)
    rows = sparse.random_array((12, 300), density=rng.random(), rng=rng)
    vectors = Vectors.from_matrix(rng.standard_normal((200, 19)))
    expected = rows.toarray()[:, :200] @ vectors.take(np.arange(200))
    assert vectors.combine(Rows.from_scipy(rows)) == pytest.approx(expected, abs=1e-3)


@seeds
def test_the_svm_finds_the_words_that_decide(seed):
    rng = np.random.default_rng(seed)
    present = rng.random((600, 40)) < 0.15
    vectors = Rows.from_scipy(
        sparse.csr_array(present / np.sqrt(present.sum(1, keepdims=True) + 1))
    )
    positives = np.flatnonzero(present[:, 3] & ~present[:, 7]).astype(np.int32)
    dual = np.empty(40, np.float32)
    costs, nothing = np.ones(600, np.float32), (positives[:0], dual[:0], -1.0)
    fit_heading(vectors, vectors.transposed(40), costs, positives, np.float32(0.1), *nothing, dual)
    assert (dual.argmax(), dual.argmin()) == (3, 7)


def test_the_network_learns_probabilities():
    rng = np.random.default_rng(0)
    x, keys = rng.normal(3, 2, (30_000, 2)).astype(np.float32), rng.integers(0, 2, 30_000, np.int32)
    probabilities = sigmoid(np.abs(x[:, 0] - 3) - 0.5 * x[:, 1] + keys)
    examples = Examples(compact(x), keys, rng.random(30_000) < probabilities, np.ones(30_000))
    network = Network.fit(examples, 2, NetworkSettings(first=16, second=8, batch=128), seed=0)
    assert np.abs(sigmoid(network.logits(x, keys)) - probabilities).mean() < 0.025


def test_raking_brings_a_corpus_to_the_wanted_shares():
    labels = Rows.from_lists([[0]] * 900 + [[1]] * 300)
    weights = article_weights(labels, np.array([0.5, 0.5]))
    assert weights[:900].sum() == pytest.approx(600, rel=0.01)
    assert weights.mean() == pytest.approx(1)
