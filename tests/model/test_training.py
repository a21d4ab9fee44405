import json
import shutil
from dataclasses import replace

import pytest

from meshmark import Article, Heading, Indexer, MeshmarkError, read
from meshmark.mesh.counts import read_counts
from meshmark.mesh.nlm import read_mesh
from meshmark.model.training import train


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_trained_model_learns_headings_major_topics_and_subheadings(trained, toy, meshmark):
    scores = json.loads(meshmark("evaluate", toy.test, "--model", trained, "--json").stdout)
    assert scores["micro_f1"] > 0.95
    indexed = Indexer.load(trained).index(
        "A study of asthma in patients\nThe dose prescribed for wheeze of the airway, and exercise."
    )
    assert "*Asthma/drug therapy" in map(str, indexed)


def test_only_allowable_subheadings_are_assigned(trained, toy):
    results = list(Indexer.load(trained).index_all(read(toy.train)))
    assigned = {(h.name, q) for r in results for h in r.headings for q in h.qualifiers}
    assert {("Anemia", "drug therapy"), ("Asthma", "diagnosis")} <= assigned
    assert ("Anemia", "diagnosis") not in assigned


def test_the_same_seed_gives_the_same_files(trained, toy, tmp_path):
    for seed in (0, 1):
        train(read(toy.train), read_mesh(toy.mesh), tmp_path / "model", seed=seed)
        assert (contents(tmp_path / "model") == contents(trained)) == (seed == 0)


def test_the_card_and_manifest_describe_the_data(trained):
    manifest = Indexer.load(trained).manifest
    assert (manifest.mesh_year, manifest.training["articles"]) == (2024, 360)
    card = (trained / "README.md").read_text(encoding="utf-8")
    assert "360 articles" in card and f"{manifest.validation['micro_f1']:.3f}" in card


def test_old_names_resolve_and_what_is_left_out_is_reported(toy, meshmark, tmp_path):
    german = "Behandlung der Malaria bei älteren Frauen"
    extra = [
        {"title": "Chest pain", "headings": [{"name": "heart attack"}]},
        {"title": "Humours", "headings": [{"name": "Black Bile"}]},
        {"title": "Unindexed"},
        {"title": german, "headings": [{"name": "Malaria"}]},
    ]
    (tmp_path / "extra.jsonl").write_text("\n".join(map(json.dumps, extra)))
    (tmp_path / "counts.csv").write_text('Counts\nid;n\nD006801;"2,000"\nd001249;30\n')
    done = meshmark(
        "train", toy.train, toy.test, tmp_path / "extra.jsonl", "--mesh", toy.mesh,
        "--valid", toy.test,
        "--counts", tmp_path / "counts.csv", "--set", "folds.used=2", "-o", tmp_path / "model",
    )  # fmt: skip
    assert "Trained on 401 articles" in done.stderr
    assert "without known headings: 2" in done.stderr
    assert "without English text: 1" in done.stderr
    assert "also among the validation articles: 60" in done.stderr
    assert "vocabulary lacks: 1 (Black Bile)" in done.stderr
    assert read_counts(tmp_path / "counts.csv") == {"D006801": 2000, "D001249": 30}


def test_a_heading_that_validation_gives_more_readily_gets_a_higher_score(toy, tmp_path):
    def with_male(articles, tenths):
        male = (Heading("", "Male"),)
        return [replace(a, headings=a.headings + male * (n % 10 < tenths)) for n, a in articles]

    articles = list(enumerate(read(toy.train)))
    valid = with_male(articles[:200], 8)
    train(with_male(articles[200:], 3), read_mesh(toy.mesh), tmp_path / "model", valid=valid)
    assigned = Indexer.load(tmp_path / "model").assign(read(toy.test))
    probabilities = [sum(h.score for h in scored if h.name == "Male") for _, scored in assigned]
    assert 0.65 < sum(probabilities) / len(probabilities) < 0.9


def test_titles_without_subheadings_are_enough(toy, tmp_path):
    bare = [
        Article(
            title=f"{a.title} {a.abstract[:40]}",
            headings=tuple(Heading("", h.name) for h in a.headings),
        )
        for a in read(toy.train)
    ]
    train(bare[:40], read_mesh(toy.mesh), tmp_path / "model")
    headings = Indexer.load(tmp_path / "model").index("A study of asthma in patients\nWheeze.")
    assert "Asthma" in [h.name for h in headings]
    assert {h.major for h in headings} == {None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda articles: [], "none of the 0 training articles"),
        (
            lambda articles: [replace(a, headings=()) for a in articles],
            "has text and MeSH headings",
        ),
        (
            lambda articles: [replace(a, headings=(Heading("", "Ether"),)) for a in articles],
            "'Ether'",
        ),
        (lambda articles: articles[:5], "at least 20"),
    ],
)
def test_too_little_to_train_on(toy, tmp_path, change, message):
    with pytest.raises(MeshmarkError, match=message):
        train(change(list(read(toy.train))), read_mesh(toy.mesh), tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recipe", "magic"], "no recipe 'magic'"),
        (["--set", "linear"], "PART.NAME=VALUE"),
        (["--set", "lineal.cost=1"], "no part 'lineal'"),
        (["--set", "linear.price=1"], "no setting 'price'"),
        (["--set", "linear.cost=0"], "greater than 0"),
        (["--set", "ranker.epochs=many"], "valid integer"),
        (["--set", "linear.sparsity=-1"], "from 0 up"),
        (["--counts", "missing.tsv"], "missing.tsv"),
    ],
)
def test_bad_options(toy, meshmark, tmp_path, arguments, message):
    done = meshmark("train", toy.train, "--mesh", toy.mesh, "-o", tmp_path / "model", *arguments)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "malformed"),
        ("<PubmedArticleSet/>", "no descriptors"),
        ("<DescriptorRecordSet><Desc", "cut short"),
    ],
)
def test_a_bad_vocabulary(tmp_path, content, message):
    (tmp_path / "desc.xml").write_text(content)
    with pytest.raises(MeshmarkError, match=rf"desc\.xml.*{message}"):
        read_mesh(tmp_path / "desc.xml")


def test_a_users_files_are_never_replaced_by_a_model(trained, toy, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    with pytest.raises(MeshmarkError, match=r"notes\.txt"):
        train(read(toy.train), read_mesh(toy.mesh), folder)
    assert contents(folder) == before


def test_recipes_and_their_settings_are_listed(meshmark):
    assert meshmark("recipes").stdout.startswith("default ")
    assert "\nsieve.first=24\n" in meshmark("recipes", "default").stdout
