"""Publication types and supplementary concepts, from training to upgrading."""

import json
import random

import pytest
from toy import CONCEPTS, write_concepts, write_labelled

from meshmark import (
    Article,
    Indexer,
    MeshmarkError,
    build_corpus,
    read,
    read_concepts,
    read_mesh,
    upgrade,
)


@pytest.fixture(scope="module")
def folder(toy, meshmark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    concepts, articles = write_concepts(folder / "supp.xml"), folder / "train.jsonl"
    build_corpus([write_labelled(articles, 700, 1)], folder / "corpus")
    options = "--mesh", toy.mesh, "--concepts", concepts, "-o", folder / "model"
    done = meshmark("train", folder / "corpus", *options)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def indexer(folder):
    return Indexer.load(folder / "model")


def result(indexer, sentence, subjects="patients", **options):
    abstract = f"We compared the results in {subjects} with malaria and a bednet. {sentence}"
    article = Article(title=f"A study of malaria in {subjects}", abstract=abstract)
    return next(indexer.index_all([article], **options))


def names(labels):
    return [label.name for label in labels]


def test_types_and_concepts_are_learnt_and_scored(folder, meshmark):
    test, report = write_labelled(folder / "test.jsonl", 90, 2), folder / "report.html"
    model = "--model", folder / "model"
    scores = json.loads(meshmark("evaluate", test, *model, "--json", "--report", report).stdout)
    assert min(scores["type_f1"], scores["concept_f1"], scores["case_reports_recall"]) > 0.9
    assert scores["meta_analysis_precision"] is None
    assert "Case Reports" in report.read_text() and "Supplementary concepts" in report.read_text()
    for name in ("out.jsonl", "out.nbib", "out.xml", "out.ris", "out.csv"):
        meshmark("index", test, *model, "-o", folder / name)
        again = meshmark("evaluate", test, "--predictions", folder / name, "--json")
        for measure in ("type_f1", "concept_f1"):
            assert json.loads(again.stdout)[measure] == scores[measure], name


def test_a_concept_brings_its_heading_and_both_are_explained(indexer):
    found = result(indexer, "We studied Zorbex.", explain=True)
    (concept,) = found.concepts
    assert (concept.ui, concept.name, concept.kind) == ("C900001", "zorbamab", "chemical")
    assert 0.5 < concept.score < 1 and concept.explanation.sources
    insulin = next(heading for heading in found.headings if heading.name == "Insulin")
    for why in (concept.explanation, insulin.explanation):
        assert [found.article.abstract[p.start : p.end] for p in why.passages] == ["Zorbex"]
    assert not result(indexer, "We studied Zorbex.", keep=["C"]).concepts


def test_a_protein_takes_the_species_studied(indexer):
    assert names(result(indexer, "We studied WHZ-1.").concepts) == ["WHZ1 protein, human"]
    assert names(result(indexer, "We studied WHZ1.", "mice").concepts) == ["Whz1 protein, mouse"]


def test_a_records_own_labels_are_never_read(indexer, folder):
    given = list(read(write_labelled(folder / "own.jsonl", 20, 3)))
    bare = [Article(title=a.title, abstract=a.abstract) for a in given]
    for own, other in zip(indexer.index_all(given), indexer.index_all(bare), strict=True):
        assert (own.publication_types, own.concepts) == (other.publication_types, other.concepts)


def test_every_term_is_found_where_it_stands(indexer):
    rng, terms = random.Random(0), {"Zorbex": 0, "QUELLASTAT": 1, "Pale Marsh  syndrome": 4}
    for _ in range(30):
        chosen = rng.sample(sorted(terms), rng.randint(0, 3))
        found = result(indexer, " ".join(f"We studied {term}." for term in chosen), explain=True)
        passages = {(c.ui, p.text) for c in found.concepts for p in c.explanation.passages}
        assert passages <= {(CONCEPTS[terms[term]][0], term) for term in chosen} or not chosen
        assert bool(passages) == bool(chosen)


def test_a_newer_concept_file(folder, toy, trained, meshmark, tmp_path):
    newer = [("C900009", "aardvarkinib", [], "D001241"), *CONCEPTS[1:]]
    file = write_concepts(tmp_path / "supp.xml", newer)
    done = meshmark(
        "upgrade", "--model", folder / "model", "--concepts", file, "-o", tmp_path / "a"
    )
    assert "1 concepts added and 1 deleted" in done.stderr
    upgrade(folder / "model", read_mesh(toy.mesh), tmp_path / "b", concepts=read_concepts(file))
    for indexer in (Indexer.load(tmp_path / "a"), Indexer.load(tmp_path / "b")):
        assert names(result(indexer, "We studied aardvarkinib.").concepts) == ["aardvarkinib"]
        assert names(result(indexer, "We studied quellastat.").concepts) == ["quellastat"]
        assert not result(indexer, "We studied zorbamab.").concepts
        assert names(result(indexer, "We report a case.").publication_types) == ["Case Reports"]
    with pytest.raises(MeshmarkError, match="trained without supplementary concepts"):
        upgrade(trained, None, tmp_path / "c", concepts=read_concepts(file))


def test_a_concept_that_became_a_descriptor_is_given_as_one(folder, toy, tmp_path):
    mesh = tmp_path / "desc2025.xml"
    mesh.write_text(toy.mesh.read_text().replace("Sneezing", "Quellastat"))
    upgrade(folder / "model", read_mesh(mesh), tmp_path / "model")
    indexer = Indexer.load(tmp_path / "model")
    assert not result(indexer, "We studied quellastat.").concepts
    assert names(result(indexer, "We studied zorbamab.").concepts) == ["zorbamab"]


def test_the_wrong_file_for_concepts_is_named(toy, meshmark, tmp_path):
    done = meshmark("train", toy.train, "--mesh", toy.mesh, "--concepts", toy.mesh, "-o", tmp_path)
    assert done.returncode == 1 and "no supplementary concepts found" in done.stderr
