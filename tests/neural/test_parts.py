"""Losses, shortlists and candidate handling, against their definitions."""

import math

import numpy as np
import pytest

from meshmark import read
from meshmark.arrays.sparse import Rows
from meshmark.mesh.nlm import read_mesh


def test_focal_loss_follows_its_formula_and_has_a_slope_when_certain():
    import torch

    from meshmark.neural.losses import focal

    logits = torch.tensor([math.log(3), math.log(3), 200.0], requires_grad=True)  # p = 0.75
    each = focal(logits, torch.tensor([1.0, 0.0, 1.0]), alpha=0.2, gamma=0.2)
    expected = [-0.2 * 0.25**0.2 * math.log(0.75), -0.8 * 0.75**0.2 * math.log(0.25), 0]
    assert each.tolist() == pytest.approx(expected)
    each.sum().backward()
    assert logits.grad.isfinite().all()


def test_soft_dice_of_confident_answers_is_one_minus_f1():
    import torch

    from meshmark.neural.losses import soft_dice

    logits = torch.tensor([30.0, 30, -30, -30, 30]).repeat(1000)
    truth = torch.tensor([1.0, 0, 1, 0, 1]).repeat(1000)
    assert soft_dice(logits, truth, torch.ones(5000)).item() == pytest.approx(1 / 3, abs=1e-3)


def test_proposals_follow_the_given_candidates_and_include_all_over_a_half():
    from meshmark.evidence.support.pairs import PROPOSED, proposals

    probabilities = np.stack([np.linspace(0.001, 0.4, 300), np.linspace(0, 1, 300)]).astype(
        np.float32
    )
    rows = proposals(probabilities, Rows.from_lists([[299, 3], []]))
    assert rows.columns[rows.row(0)].tolist() == [299, 3, *range(300 - PROPOSED, 299)]
    assert rows.columns[rows.row(1)].tolist() == list(range(150, 300))
    assert rows.values[:2, 0].tolist() == probabilities[0, [299, 3]].tolist()


def test_a_training_article_is_not_its_own_neighbour(toy):
    from meshmark.evidence.base import TrainingSet
    from meshmark.evidence.support.shortlist import MENTIONS, VOTE, Shortlist
    from meshmark.text.analyzer import Analyzer
    from meshmark.text.features import FeatureSettings

    vocabulary, articles = read_mesh(toy.mesh), list(read(toy.train))
    analyzer = Analyzer.fit(lambda: [articles], vocabulary, (), FeatureSettings())
    batch = analyzer.analyze(articles)
    alone, shared = vocabulary.find("Sneezing"), vocabulary.find("Male")
    labels = Rows.from_lists([[shared, alone]] + [[shared]] * 399)
    data = TrainingSet(vocabulary, analyzer, batch, labels, None, None, None)
    shortlist = Shortlist.fit(data, 100)

    def first(training):
        lists = shortlist.candidates(batch, training)
        return dict(zip(lists.columns[lists.row(0)], lists.values[lists.row(0)], strict=True))

    assert alone in first(training=False)
    assert alone not in first(training=True)
    assert first(training=True)[shared][VOTE] == pytest.approx(1)
    topic = vocabulary.resolve(articles[0].headings[0])
    assert first(training=True)[topic][MENTIONS] == 2  # in the title and in the abstract
