import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from meshmark import Article, Heading, Indexer, MeshmarkError
from meshmark.mesh import CHECK_TAGS

TRIAL = Article(
    id="trial",
    title="Aspirin after myocardial infarction in older women",
    abstract="We randomly gave low-dose aspirin or placebo to 412 women aged 68 to 91 years who "
    "had survived a myocardial infarction (MI). Treatment with aspirin lowered the risk of a "
    "second MI, but gastrointestinal haemorrhage was more common.",
)
MICE = Article(
    id="mice",
    title="Maternal zinc deficiency and the placenta in C57BL/6 mice",
    abstract="Pregnant dams were fed a diet without zinc. Their placentas were smaller, and "
    "fetal growth was slower than in controls.",
)


@pytest.fixture(scope="module")
def indexer():
    return Indexer.load()


def names(headings):
    return [heading.name for heading in headings]


def result(indexer, **fields):
    return next(indexer.index_all([Article(**fields)]))


def mixtures(count):
    rng = random.Random(0)
    words = f"{TRIAL.title} {TRIAL.abstract} {MICE.title} {MICE.abstract}".split()
    return [
        Article(
            id=str(n),
            title=" ".join(rng.sample(words, 8)),
            abstract=" ".join(rng.sample(words, n % 3 * 15)),
        )
        for n in range(count)
    ]


def test_headings_come_best_first_with_major_topics_and_subheadings(indexer):
    headings = indexer.index(TRIAL)
    by_name = {heading.name: heading for heading in headings}
    assert {"Aspirin", "Myocardial Infarction", "Humans", "Female", "Aged"} <= set(by_name)
    assert by_name["Aspirin"].ui == "D001241"
    assert by_name["Aspirin"].major and "therapeutic use" in by_name["Aspirin"].qualifiers
    assert (by_name["Humans"].major, by_name["Humans"].qualifiers) == (False, ())
    scores = [heading.score for heading in headings]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] <= 1 and scores[-1] >= indexer.threshold - 1e-4


def test_a_string_is_a_title_and_then_an_abstract(indexer):
    assert indexer.index(f"{TRIAL.title}\n{TRIAL.abstract}") == indexer.index(TRIAL)


def test_existing_headings_have_no_influence(indexer):
    labelled = replace(TRIAL, headings=(Heading("D008288", "Malaria"),))
    assert indexer.index(labelled) == indexer.index(TRIAL)


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Oesophageal tumours in smokers", "Esophageal Neoplasms"),
        ("Sjögren’s syndrome in a child", "Sjogren's Syndrome"),
        ("Serum IL6 in sepsis", "Interleukin-6"),
        ("TNF-α in rheumatoid arthritis", "Tumor Necrosis Factor-alpha"),
        ("Smoking among nurses in the UK", "United Kingdom"),
        ("ASPIRIN AFTER MYOCARDIAL INFARCTION", "Aspirin"),
        ("Atrial \ufb01brillation in athletes", "Atrial Fibrillation"),
        ("Cancer of the pancreas", "Pancreatic Neoplasms"),
    ],
)
def test_spellings_of_a_term(indexer, text, heading):
    assert heading in names(indexer.index(text))


def test_a_heading_that_training_never_showed_can_be_assigned(indexer):
    vocabulary = indexer.vocabulary
    unseen = [
        d.name
        for d, share in zip(vocabulary.descriptors, indexer.training_frequency, strict=True)
        if share == 0 and d.indexable
    ][::40]
    results = indexer.index_all(f"{name}: a review" for name in unseen)
    found = sum(name in names(r.headings) for name, r in zip(unseen, results, strict=True))
    assert found > 0.6 * len(unseen) > 100


def test_publication_types_are_never_assigned(indexer):
    types = {d.name for d in indexer.vocabulary.descriptors if not d.indexable}
    assert "Randomized Controlled Trial" in types
    for indexed in indexer.index_all(sorted(types), threshold=0):
        assert not types & set(names(indexed.headings))


@pytest.mark.parametrize(
    "options", [{}, {"top": 1}, {"top": 3}, {"threshold": 0.9}, {"threshold": 0}]
)
def test_check_tags_are_consistent_under_any_cut(indexer, options):
    rules = [
        ("Pregnancy", "Female"),
        ("Mice", "Animals"),
        ("Mice, Inbred C57BL", "Mice"),
        ("Aged", "Humans"),
    ]
    applied = 0
    for indexed in indexer.index_all(mixtures(300), **options):
        assigned = names(indexed.headings)
        assert len(assigned) == len(set(assigned))
        for heading, brought in rules:
            applied += heading in assigned
            assert heading not in assigned or brought in assigned
    assert applied or options == {"top": 1}


@pytest.mark.parametrize(
    "abstract",
    ["", "  ", "[No abstract available]", "N/A", "No abstract available.", "© 2021 Wiley."],
)
def test_a_title_without_a_real_abstract_is_marked(indexer, abstract):
    indexed = result(indexer, title=TRIAL.title, abstract=abstract)
    assert indexed.status == "title-only"
    assert indexed.headings == indexer.index(TRIAL.title) != []


@pytest.mark.parametrize(
    "notice",
    [
        "Copyright © 2020 Heart Failure Society. Published by Elsevier Inc. All rights reserved.",
        "© The Author(s) 2019. Published by Oxford University Press for the Malaria Society.",
        "(c) 2008 American Cancer Society.",
        "This article is protected by copyright. All rights reserved.",
        "(PsycInfo Database Record (c) 2022 APA, all rights reserved).",
    ],
)
def test_a_copyright_line_is_not_indexed(indexer, notice):
    with_notice = replace(TRIAL, abstract=f"{TRIAL.abstract} {notice}")
    assert names(indexer.index(with_notice, top=25)) == names(indexer.index(TRIAL, top=25))


@pytest.mark.parametrize(
    "opening",
    [
        "Copyright law was discussed.",
        "We used the Recall© scale.",
        "We used the Recall © scale.",
        "Aims were (a) dose, (b) cost and (c) 2000 visits.",
    ],
)
def test_text_that_resembles_a_copyright_line_is_kept(indexer, opening):
    article = Article(title="A survey", abstract=f"{opening} Malaria was common among children.")
    assert "Malaria" in names(indexer.index(article))


@pytest.mark.parametrize(
    "text",
    [
        "Behandlung der chronischen Herzinsuffizienz bei älteren Patienten",
        "Prise en charge du diabète chez les enfants",
        "Tratamiento de la hipertensión arterial en el anciano",
        "Sydämen vajaatoiminnan lääkehoito iäkkäillä",
        "Лечение сахарного диабета 2 типа",
        "阿司匹林治疗心肌梗死的疗效 (MRI)",
    ],
)
def test_other_languages_get_no_headings(indexer, text):
    indexed = result(indexer, title=text)
    assert (indexed.status, indexed.headings) == ("not-english", [])
    translated = result(indexer, title=TRIAL.title, abstract=text)
    assert (translated.status, translated.headings) == ("title-only", indexer.index(TRIAL.title))


@pytest.mark.parametrize(
    "title",
    [
        "De novo mutations",
        "La Crosse virus encephalitis",
        "Sjögren syndrome",
        "Aspirin",
        "En bloc resection",
    ],
)
def test_short_english_titles_are_not_taken_for_foreign(indexer, title):
    assert result(indexer, title=title).status == "title-only"


@pytest.mark.parametrize("title", ["", " \n", "???", "[Not Available]."])
def test_no_text_gets_an_empty_list(indexer, title):
    indexed = result(indexer, title=title, journal="Heart", year=1999)
    assert (indexed.status, indexed.headings) == ("no-text", [])


@pytest.mark.parametrize("title", ["A", "Results", "Reply.", "qwzx"])
def test_a_title_that_says_nothing_gets_no_subject(indexer, title):
    assert set(names(indexer.index(title))) <= set(CHECK_TAGS)


def test_threshold_top_and_precision(indexer):
    everything = indexer.index(TRIAL, threshold=0)
    level = everything[4].score
    assert indexer.index(TRIAL, threshold=level) == [h for h in everything if h.score >= level]
    assert indexer.index(TRIAL, top=30) == everything[:30]
    assert indexer.index(TRIAL, top=30, threshold=0.5) == indexer.index(TRIAL, threshold=0.5)
    cuts = ({"precision": 0.9}, {}, {"precision": 0.4})
    strict, usual, loose = (
        sum(len(r.headings) for r in indexer.index_all(mixtures(30), **cut)) for cut in cuts
    )
    assert 0 < strict < usual < loose


def test_branches_can_be_kept_or_excluded(indexer):
    assert names(indexer.index(TRIAL, keep=["heart diseases"], top=1)) == ["Myocardial Infarction"]
    diseases = names(indexer.index(TRIAL, keep=["C"], exclude=["C14"], threshold=0))
    assert "Gastrointestinal Hemorrhage" in diseases
    assert not {"Myocardial Infarction", "Aspirin"} & set(diseases)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"threshold": float("nan")}, "between 0 and 1"),
        ({"top": 0}, "at least 1"),
        ({"precision": 0.8, "threshold": 0.5}, "not both"),
        ({"keep": ["Hart"]}, "'Hart' is not a MeSH"),
    ],
)
def test_bad_options_are_refused_before_anything_is_read(indexer, options, message):
    with pytest.raises(MeshmarkError, match=message):
        indexer.index_all([], **options)


def test_explanations_point_into_the_original_text(indexer):
    article = replace(TRIAL, title=f"🫀 <i>{TRIAL.title}</i>")
    explained = {h.name: h for h in indexer.index(article, explain=True)}
    assert [h._replace(explanation=None) for h in explained.values()] == indexer.index(article)
    why = explained["Myocardial Infarction"].explanation
    assert [(p.field, p.text) for p in why.passages] == [
        ("title", "myocardial infarction"),
        ("abstract", "myocardial infarction"),
        ("abstract", "MI"),
    ]
    assert all(getattr(article, p.field)[p.start : p.end] == p.text for p in why.passages)
    assert why.words[0][0] in ("myocardial infarction", "myocardial", "infarction", "mi")
    assert dict(why.sources)["lexical"] > 0
    assert "(age)" in dict(explained["Aged, 80 and over"].explanation.words)


def test_results_do_not_depend_on_the_batch_or_the_thread(indexer):
    articles = mixtures(1200)
    together = list(indexer.index_all(articles))
    assert [r.id for r in together] == [a.id for a in articles]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(indexer.index, articles[::7]))
    for one, many in zip(alone, together[::7], strict=True):
        assert {h.ui: h.score for h in one} == pytest.approx(
            {h.ui: h.score for h in many.headings}, abs=2e-4
        )


def test_an_endless_stream_is_indexed_lazily(indexer):
    results = indexer.index_all(itertools.repeat(TRIAL))
    assert [r.id for r in itertools.islice(results, 3)] == ["trial"] * 3


def test_an_oversized_article_is_refused_after_those_before_it(indexer):
    results = indexer.index_all([TRIAL, Article(id="tome", abstract="word " * 500_000)])
    assert next(results).id == "trial"
    with pytest.raises(MeshmarkError, match=r"'tome'.*limit"):
        next(results)


def test_odd_characters_do_no_harm(indexer):
    rng = random.Random(1)
    alphabet = "aB 1.(±)'ßα\u0301\ud800\0\n𝛼½²ǆ中-MI"
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(60))) for _ in range(300)]
    articles = [
        Article(title=t, abstract=f"{t[::-1]} of the aspirin and the aspirin") for t in texts
    ]
    results = list(indexer.index_all(articles, explain=True, top=2))
    assert len(results) == 300
    assert all(0 <= h.score <= 1 for r in results for h in r.headings)
