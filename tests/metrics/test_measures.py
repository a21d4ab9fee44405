"""Each measure against a case worked by hand, or against its definition written with sets."""

import math
import random
from statistics import mean

import numpy as np
import pytest
from family import FAMILY, evaluation, headings
from pytest import approx

from meshmark import Article, Heading, MeshmarkError
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.metrics.answers import Answer, Answers
from meshmark.metrics.bands import band_masks
from meshmark.metrics.evaluation import MEASURES, Evaluation, paired_differences
from meshmark.metrics.ranking import threshold_curve


def prf(scores, average):
    return tuple(scores[f"{average}_{part}"] for part in ("precision", "recall", "f1"))


def by_sets(true, given):
    hits = len(true & given)
    return (
        hits / max(len(given), 1),
        hits / max(len(true), 1),
        2 * hits / len([*true, *given]),
    )


def averaged(pairs):
    return tuple(map(mean, zip(*(by_sets(*pair) for pair in pairs), strict=True)))


def random_cases(seed, articles=40):
    rng = random.Random(seed)
    names = FAMILY.names
    return [
        (rng.sample(names, rng.randint(1, 4)), rng.sample(names, rng.randint(0, 5)))
        for _ in range(articles)
    ]


def lineage(name):
    """The heading and what stands up to five levels above it."""
    places = FAMILY.descriptors[FAMILY.find(name)].tree_numbers or ["M"]
    found = {name}
    for place in places:
        parts = place.split(".")
        above = [FAMILY.names[FAMILY.tree[".".join(parts[:n])]] for n in range(1, len(parts))]
        found.update([*reversed(above), place[0], "root", "upper root"][:5])
    return found


@pytest.mark.parametrize("seed", range(5))
def test_flat_and_hierarchical_measures_follow_their_definitions(seed):
    cases = random_cases(seed, articles=6)
    scores = evaluation(cases).scores()
    sets = [(set(true), set(given)) for true, given in cases]
    pooled = [{(n, name) for n, pair in enumerate(sets) for name in pair[side]} for side in (0, 1)]
    assert prf(scores, "micro") == approx(by_sets(*pooled))
    assert prf(scores, "example") == approx(averaged(sets))
    assert scores["accuracy"] == approx(mean(len(t & g) / len(t | g) for t, g in sets))

    def of_heading(name):
        return by_sets(*({n for n, other in side if other == name} for side in pooled))

    true, given = ({name for _, name in side} for side in pooled)
    assert scores["macro_precision"] == approx(mean(of_heading(name)[0] for name in given))
    assert scores["macro_recall"] == approx(mean(of_heading(name)[1] for name in true))
    assert scores["macro_f1"] == approx(mean(of_heading(name)[2] for name in true))

    extended = [[set().union(*map(lineage, side)) for side in pair] for pair in sets]
    assert prf(scores, "hierarchical") == approx(averaged(extended))
    assert scores["true_positives"] == len(pooled[0] & pooled[1])
    assert scores["false_positives"] == len(pooled[1] - pooled[0])
    assert scores["false_negatives"] == len(pooled[0] - pooled[1])
    assert scores["true_negatives"] == len(cases) * len(FAMILY) - len(pooled[0] | pooled[1])


@pytest.mark.parametrize(
    ("true", "given", "expected"),
    [
        (["Angina"], ["Angina"], (1, 1, 1)),
        (["Angina"], ["Angina", "Heart Diseases"], (1, 1, 1)),  # the ancestor is dropped
        (["Angina"], ["Ischemia"], (1, 1 / 2, 2 / 3)),  # the true side climbs to its parent
        (["Angina"], ["Infarction"], (1 / 2, 1 / 2, 1 / 2)),  # siblings meet at their parent
        (["Angina", "Aspirin"], ["Infarction", "Aspirin"], (2 / 3, 2 / 3, 2 / 3)),
        (["Angina"], ["Arrhythmia"], (1 / 2, 1 / 3, 2 / 5)),
        (["Male"], ["Female"], (1 / 2, 1 / 2, 1 / 2)),  # both hang under category M
        (["Silent Angina"], ["Aspirin"], (0, 0, 0)),  # the root is more than four edges up
        (["Angina"], [], (0, 0, 0)),
    ],
)
def test_lca_of_one_article(true, given, expected):
    assert prf(evaluation([(true, given)]).scores(), "lca") == approx(expected)


def test_lca_of_an_article_depends_on_neither_its_neighbours_nor_the_order_of_headings():
    cases = random_cases(0, articles=25)
    alone = [evaluation([(t[::-1], g[::-1])]).scores()["lca_f1"] for t, g in cases]
    assert evaluation(cases).scores()["lca_f1"] == approx(mean(alone))


def test_headings_that_are_above_each_other_are_both_kept():
    ethics = Descriptor("D1", "Ethics", ["K01", "F01.1"])
    vocabulary = Vocabulary.from_descriptors([ethics, Descriptor("D2", "Morals", ["F01", "K01.1"])])
    both = headings(["Ethics", "Morals"])
    answers = Answers.collect([Answer(Article(headings=both), both)], vocabulary)
    assert Evaluation(answers).scores()["lca_f1"] == 1


def test_ranking_measures_use_all_candidates_best_first():
    article = Article(headings=headings(["Angina", "Aspirin"]))
    candidates = headings({"Aspirin": 0.2, "Angina": 0.9, "Male": 0.5})
    answers = Answers.collect([Answer(article, candidates[1:2], candidates)], FAMILY)
    scores = Evaluation(answers).scores()
    assert [scores[f"precision_at_{k}"] for k in (1, 3, 5)] == approx([1, 2 / 3, 2 / 5])
    assert scores["ndcg_at_1"] == 1
    assert scores["ndcg_at_5"] == approx((1 + 1 / 2) / (1 + 1 / math.log2(3)))
    assert scores["micro_recall"] == 0.5


def test_no_threshold_parts_equal_scores():
    answers = evaluation([(["Angina"], {"Angina": 0.5, "Male": 0.5, "Female": 0.75})]).answers
    curve = threshold_curve(answers.truth, answers.candidates)
    assert curve.thresholds.tolist() == [0.75, 0.5]
    assert curve.counts.precision.tolist() == approx([0, 1 / 3])


def test_calibration_error_weights_each_bin_by_its_headings():
    given = {"Angina": 1.0, "Male": 0.92, "Aspirin": 0.25}
    scores = evaluation([(["Angina", "Aspirin"], given)]).scores()
    assert scores["calibration_error"] == approx(2 / 3 * (0.96 - 0.5) + 1 / 3 * (1 - 0.25))


def test_scores_that_are_not_probabilities_are_ranked_but_not_calibrated():
    scores = evaluation([(["Angina"], {"Male": -2, "Angina": 7})]).scores()
    assert (scores["precision_at_1"], scores["calibration_error"]) == (1, None)


def test_a_band_includes_its_lower_edge():
    shares = np.array([1, 0.01, 0.0099, 0.001, 0.0001, 0.00009, 0], np.float32)
    members = {name: np.flatnonzero(mask).tolist() for name, mask in band_masks(shares).items()}
    assert members == {"common": [0, 1], "moderate": [2, 3], "rare": [4], "super_rare": [5, 6]}


def test_groups_of_headings_are_scored_apart():
    frequency = np.array([0.5 * (name in ("Male", "Angina")) for name in FAMILY.names])
    scored = evaluation([(["Male", "Angina", "Aspirin"], ["Male", "Female"])], frequency)
    scores = scored.scores()
    assert (scores["check_tag_f1"], scores["common_f1"]) == approx((2 / 3, 2 / 3))
    assert (scores["super_rare_f1"], scores["rare_f1"]) == (0, None)
    assert {c: n.true for c, n in scored.by_category().items() if n.true} == {"C": 1, "D": 1}


def detailed(name, major=False, *qualifiers):
    return Heading("", name, 1.0, major, qualifiers)


def test_major_topics_and_pairs_count_only_where_the_record_has_them():
    true = (detailed("Angina", True, "diagnosis", "therapy"), detailed("Male"))
    given = [
        detailed("Angina", True, "Therapy"),
        detailed("Angina", False, "surgery", "etiology"),
        detailed("Aspirin", True),
        detailed("Male"),
    ]
    articles = Article(headings=true), Article(headings=headings(["Angina"]))
    scores = Evaluation(Answers.collect([Answer(a, given) for a in articles], FAMILY)).scores()
    assert scores["detailed_articles"] == 1
    assert prf(scores, "major") == approx((1 / 2, 1, 2 / 3))
    assert prf(scores, "pair") == approx((1 / 3, 1 / 2, 2 / 5))
    assert scores["true_positives"] == 3


def test_a_system_that_gives_no_major_topics_is_not_scored_on_them():
    answer = Answer(Article(headings=(detailed("Angina", True),)), headings(["Angina"]))
    scores = Evaluation(Answers.collect([answer], FAMILY)).scores()
    assert (scores["major_f1"], scores["pair_f1"]) == (None, None)
    assert scores.keys() >= set(MEASURES)


def test_old_names_resolve_and_the_rest_is_counted():
    cases = [(["Heart Attack", "Phlogiston"], ["Infarction", "Aether"]), (["Phlogiston"], ["Male"])]
    scores = evaluation(cases).scores()
    assert (scores["micro_f1"], scores["articles"], scores["unlabelled_articles"]) == (1, 1, 1)
    assert (scores["unknown_true_headings"], scores["unknown_assigned_headings"]) == (2, 1)


@pytest.mark.parametrize(
    ("cases", "cause"),
    [([], "no articles"), ([([], [])], "has MeSH headings"), ([(["Aether"], [])], "'Aether'")],
)
def test_nothing_to_score_is_an_error(cases, cause):
    with pytest.raises(MeshmarkError, match=cause):
        evaluation(cases)


def test_a_weight_is_the_same_as_repeating_an_article():
    cases = random_cases(1, articles=8)
    weights = [0, 3, 1, 0, 2, 1, 1, 0]
    repeated = [case for case, times in zip(cases, weights, strict=True) for _ in range(times)]
    weighted = evaluation(cases).measures(np.array(weights, float))
    assert weighted == approx(evaluation(repeated).measures())


def test_many_articles_score_as_few_do():
    cases = random_cases(2, articles=7)
    assert evaluation(cases * 3000).measures() == approx(evaluation(cases).measures())


def test_the_interval_of_a_share_is_the_binomial_one():
    cases = [(["Angina"], ["Angina" if n < 120 else "Aspirin"]) for n in range(400)]
    half_width = 1.96 * math.sqrt(0.3 * 0.7 / 400)
    interval = evaluation(cases).estimates["micro_f1"].interval
    assert interval == approx((0.3 - half_width, 0.3 + half_width), abs=0.005)


def test_the_paired_test_finds_a_small_steady_gain_but_not_noise():
    def right_on(articles):
        return evaluation([(["Angina"], ["Angina"] * (n in articles)) for n in range(200)])

    base, better, shuffled = map(right_on, (range(100), range(110), range(50, 152)))
    assert base.estimates["micro_f1"].interval[1] > better.estimates["micro_f1"].value
    gain = paired_differences(base, better)["micro_recall"]
    assert gain.value == approx(0.05)
    assert gain.p_value < 0.01 and gain.interval[0] > 0
    assert paired_differences(base, shuffled)["micro_recall"].p_value > 0.5
    assert paired_differences(base, base)["micro_recall"].p_value == 1
    with pytest.raises(MeshmarkError, match="same articles"):
        paired_differences(base, evaluation([(["Angina"], [])]))
