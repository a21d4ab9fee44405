"""Words that do not mean what they seem to, and text that is not biomedical."""

import json
import random
from dataclasses import replace

import pytest

from meshmark import Article, Indexer, MeshmarkError, evaluate, read, read_mesh, train


@pytest.fixture(scope="module")
def bundled():
    return Indexer.load()


def names(indexer, text):
    return {heading.name for heading in indexer.index(text)}


@pytest.mark.parametrize(
    ("heading", "misleading", "meant"),
    [
        ("Turkeys", "Measles among nurses in Turkey", "Coccidiosis in turkeys"),
        (
            "Cats",
            "Scoring breathlessness\nThe COPD Assessment Test (CAT) was given. CAT scores fell.",
            "Hyperthyroidism in cats",
        ),
        ("Amyloid beta-Protein Precursor", "Diet apps for students", "APP cleavage in neurons"),
        ("Elephants", "Overwork, the elephant in the clinic", "Tuberculosis in an elephant"),
        ("Asthma", "Eczema in adults without asthma", "Eczema in adults with or without asthma"),
        (
            "Pregnancy",
            "Zinc for acne\nWe gave zinc to 80 patients with acne. Pregnant women were excluded.",
            "Zinc for acne\nWe gave zinc to 80 pregnant women with acne during pregnancy.",
        ),
        (
            "Adolescent",
            "Cataract in ponies\nWe examined 40 ponies aged 13 to 17 years.",
            "Cataract in riders\nWe examined 40 girls aged 13 to 17 years.",
        ),
        pytest.param(
            "Infertility, Male",
            "Male sterility in barley",
            "Male sterility after mumps",
            marks=pytest.mark.xfail(
                strict=True, reason="this title also gets Humans, so the plant does not overrule it"
            ),
        ),
        ("Child", "Milk intake of goat kids", "Kids with earache"),
    ],
)
def test_a_heading_follows_the_sense(bundled, heading, misleading, meant):
    assert heading not in names(bundled, misleading)
    assert heading in names(bundled, meant)


def test_an_abbreviation_is_read_as_its_long_form_wherever_it_stands(trained):
    indexer, rng = Indexer.load(trained), random.Random(0)
    for _ in range(20):
        words = [*rng.choices("we the of in study dose 12 (n) , .".split(), k=12), "XX"]
        rng.shuffle(words)
        rest = " ".join(words).replace("XX 12", "XX and 12")
        short, long = (
            Article(title=f"A study of {name}", abstract=f"Diabetes mellitus{gloss}. So {rest}")
            for name, gloss in (("DM", " (DM)"), ("diabetes mellitus", ""))
        )
        short.abstract = short.abstract.replace("XX", "DM")
        long.abstract = long.abstract.replace("XX", "diabetes mellitus")
        found, expected = (indexer.index(a, explain=True) for a in (short, long))
        assert [h.name for h in found] == [h.name for h in expected]
        (diabetes,) = (h for h in found if h.name == "Diabetes Mellitus")
        assert [p.text for p in diabetes.explanation.passages] == ["DM", "Diabetes mellitus", "DM"]


def test_text_that_is_not_biomedical(toy, meshmark, tmp_path):
    rng, words = random.Random(0), "the of a galaxy orbit theorem market bridge poem in".split()
    texts = [
        {"title": " ".join(rng.choices(words, k=6)), "abstract": " ".join(rng.choices(words, k=30))}
        for _ in range(90)
    ]
    for name, part in (("others.jsonl", texts[:80]), ("new.jsonl", texts[80:])):
        (tmp_path / name).write_text("".join(json.dumps(text) + "\n" for text in part))
    options = "--mesh", toy.mesh, "--out-of-scope", tmp_path / "others.jsonl"
    assert meshmark("train", toy.train, *options, "-o", tmp_path / "model").returncode == 0
    index = "index", tmp_path / "new.jsonl", "--model", tmp_path / "model", "--format", "jsonl"
    lines = list(map(json.loads, meshmark(*index, "--top", "3").stdout.splitlines()))
    assert [(line["status"], line["headings"]) for line in lines] == [("out-of-scope", [])] * 10
    lines = map(json.loads, meshmark(*index, "--top", "3", "--any-scope").stdout.splitlines())
    assert all(line["status"] == "ok" and line["headings"] for line in lines)
    assert {r.status for r in Indexer.load(tmp_path / "model").index_all(read(toy.test))} == {"ok"}
    with pytest.raises(MeshmarkError, match="needs 20 texts"):
        train([], read_mesh(toy.mesh), tmp_path / "m", out_of_scope=read(tmp_path / "new.jsonl"))


@pytest.mark.parametrize("missing", ["title", "abstract"])
def test_a_model_falls_back_to_the_field_that_it_was_trained_on(toy, tmp_path, missing):
    distinct = (replace(a, title=f"{a.title} {a.id}") for a in read(toy.train))
    train([replace(a, **{missing: ""}) for a in distinct], read_mesh(toy.mesh), tmp_path)
    indexer, whole = Indexer.load(tmp_path), list(read(toy.test))
    as_trained = [replace(article, **{missing: ""}) for article in whole]
    given, expected = (evaluate(a, indexer).scores()["micro_f1"] for a in (whole, as_trained))
    assert given == expected > 0.6
    only_other = Article(**{missing: "A study of malaria in patients"})
    (malaria,) = (h for h in indexer.index(only_other, explain=True) if h.name == "Malaria")
    assert [p[::3] for p in malaria.explanation.passages] == [(missing, "malaria")]


def test_author_keywords_count(bundled):
    def score(**fields):
        article = Article(title="Outcomes of a community programme for older people", **fields)
        return {h.name: h.score for h in bundled.index(article, threshold=0)}.get("Loneliness", 0)

    assert score(keywords="loneliness; volunteers") > score() + 0.1


def test_a_corpus_without_check_tags_still_gives_diseases(toy, tmp_path):
    def untagged(article):
        kept = (h for h in article.headings if h.name not in ("Humans", "Animals", "Mice"))
        return replace(article, headings=tuple(kept))

    train(map(untagged, read(toy.train)), read_mesh(toy.mesh), tmp_path)
    assert "Malaria" in names(Indexer.load(tmp_path), "A study of malaria in patients")
