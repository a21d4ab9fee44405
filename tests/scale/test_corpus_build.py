import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from meshmark import Heading, MeshmarkError, read
from meshmark.corpus.building import build_corpus
from meshmark.corpus.layout import Selection


def titles(folder):
    return sorted((int(article.pmid), article.title) for article in read(folder))


def test_a_corpus_gives_back_what_was_read(toy, meshmark, pubmed_file, tmp_path):
    xml = pubmed_file(tmp_path / "a.xml.gz", [(5, "Café α", 1999, "Curated")])
    done = meshmark("corpus", "build", toy.train, xml, "-o", tmp_path / "corpus")
    assert done.returncode == 0 and "revision 1: 401 articles" in done.stderr
    stored = list(read(tmp_path / "corpus"))
    assert stored == list(read(toy.train, xml, keep_records=False))
    assert stored[-1].method == "curated"
    assert stored[-1].headings == (Heading("D001249", "Asthma", 1.0, True, ("diagnosis",)),)
    assert pq.read_table(tmp_path / "corpus").num_rows == 401
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.xml.gz", "corpus"]


@pytest.mark.parametrize("seed", range(3))
def test_updates_in_any_steps_leave_each_pmids_last_version(pubmed_file, tmp_path, seed):
    rng, expected = random.Random(seed), {}
    rules = Selection(first_year=1990, test_share=0.3)
    for number in range(1, 7):
        rows = [(rng.randint(1, 40), f"v{number}.{n}", rng.randint(1985, 2005)) for n in range(20)]
        deleted = rng.sample(range(1, 41), 3)
        pubmed_file(tmp_path / f"in/pubmed26n{number:04}.xml.gz", rows, deleted)
        expected |= {pmid: title if year >= 1990 else None for pmid, title, year in rows}
        expected |= dict.fromkeys(deleted)
        if number == 6 or rng.random() < 0.6:
            build_corpus([tmp_path / "in"], tmp_path / "corpus", rules)
            assert titles(tmp_path / "corpus") == sorted(p for p in expected.items() if p[1])
    build_corpus([tmp_path / "in"], tmp_path / "once", rules)
    assert titles(tmp_path / "once/test") == titles(tmp_path / "corpus/test")
    assert build_corpus([tmp_path / "in"], tmp_path / "corpus").added == 0


def test_filters_and_a_split_by_date(meshmark, pubmed_file, tmp_path):
    rows = [(1, "a", 1980), (2, "b", 2000), (3, "c", 2010, "Manual"), (4, "d", 2020)]
    rows += [(5, "e", 2020, "Automated"), (6, "f", ""), (7, "g", 2025)]
    done = meshmark(
        "corpus", "build", pubmed_file(tmp_path / "a.xml.gz", rows), "-o", tmp_path / "c",
        "--from-year", 1990, "--to-year", 2021, "--method", "Manual",
        "--valid-from", 2010, "--test-from", 2020,
    )  # fmt: skip
    found = [titles(tmp_path / "c" / split) for split in ("train", "valid", "test")]
    assert found == [[(2, "b")], [(3, "c")], [(4, "d")]]
    for note in ("from other years: 2", "another method: 1", "without a year: 1"):
        assert note in done.stderr


def test_train_and_evaluate_keep_to_their_splits(many_files, toy, meshmark, tmp_path):
    corpus, model = tmp_path / "corpus", tmp_path / "model"
    build_corpus([many_files / "00.jsonl"], corpus, Selection(valid_share=0.1, test_share=0.2))
    train, valid, test = (len(list(read(corpus / s))) for s in ("train", "valid", "test"))
    assert 25 < valid < 55 and 60 < test < 100
    done = meshmark("train", corpus, "--mesh", toy.mesh, "-o", model)
    assert f"Trained on {train} articles" in done.stderr and f"on {valid} for" in done.stderr
    scores = json.loads(meshmark("evaluate", corpus, "--model", model, "--json").stdout)
    assert (scores["articles"], scores["trained_on_articles"]) == (test, 0)
    done = meshmark("evaluate", many_files / "00.jsonl", "--model", model)
    assert f"was trained on, which flatter it: {train}." in done.stderr


def test_a_failed_update_leaves_the_corpus_as_it_was(meshmark, pubmed_file, contents, tmp_path):
    files, corpus = tmp_path / "in", tmp_path / "corpus"
    pubmed_file(files / "pubmed26n0002.xml.gz", [(1, "old")])
    build_corpus([files], corpus)
    before = contents(corpus)
    pubmed_file(files / "pubmed26n0003.xml.gz", [(1, "new")])
    (files / "pubmed26n0004.xml.gz").write_bytes(b"\x1f\x8b\x08")
    done = meshmark("corpus", "build", files, "-o", corpus)
    assert done.returncode == 1 and "pubmed26n0004.xml.gz" in done.stderr
    assert contents(corpus) == before
    pubmed_file(files / "pubmed26n0004.xml.gz", [(2, "more")])
    assert build_corpus([files], corpus).manifest.revision == 2
    assert titles(corpus) == [(1, "new"), (2, "more")]


def test_what_would_spoil_a_corpus_is_refused(pubmed_file, tmp_path):
    second = pubmed_file(tmp_path / "pubmed26n0002.xml.gz", [(1, "new")])
    first = pubmed_file(tmp_path / "pubmed26n0001.xml.gz", [(1, "old")])
    corpus = tmp_path / "corpus"
    build_corpus([second], corpus)
    for arguments, message in (
        (([first], corpus), "would undo the later pubmed26n0002"),
        (([second], corpus, Selection(labelled=True)), "other filters"),
        (([second], tmp_path), "overlaps the input"),
        (([first], tmp_path / "none", Selection(first_year=2020)), "1 from other years"),
        (([pubmed_file(second, [(2, "other")])], corpus), "has changed"),
    ):
        with pytest.raises(MeshmarkError, match=message):
            build_corpus(*arguments)
    (corpus / "notes.txt").write_text("mine")
    with pytest.raises(MeshmarkError, match=r"notes\.txt"):
        build_corpus([first], corpus)
    with pytest.raises(MeshmarkError, match="not both"):
        Selection(valid_share=0.1, test_from=2020)


def test_a_killed_build_resumes(many_files, started, meshmark, contents, tmp_path):
    command = "corpus", "build", many_files, "-o"
    started(tmp_path, "*/*/done.json", *command, tmp_path / "corpus").kill()
    assert meshmark(*command, tmp_path / "corpus").returncode == 0
    build_corpus([many_files], tmp_path / "unbroken")
    assert contents(tmp_path / "corpus") == contents(tmp_path / "unbroken")


def test_parquet_from_other_tools_and_damaged_parquet(tmp_path):
    path = tmp_path / "table.parquet"
    pq.write_table(
        pa.table({"Title": ["Asthma", None], "PMID": [7, None], "Year": [2001, 2]}), path
    )
    assert [(a.pmid, a.title, a.year) for a in read(path)][:1] == [("7", "Asthma", 2001)]
    with pytest.raises(MeshmarkError, match="Parquet is not read here"):
        list(read(path, max_bytes=1 << 20))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(MeshmarkError, match=r"table\.parquet.*cut short"):
        list(read(path))


def test_a_corpus_stored_in_format_1_opens_and_takes_updates(pubmed_file, tmp_path):
    # Made once, from PMIDs 1 to 30 with a test share of 0.3. It stands for users' corpora.
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(tmp_path / "corpus")
    before = {split: list(read(tmp_path / "corpus" / split)) for split in ("train", "test")}
    assert titles(tmp_path / "corpus") == [(pmid, f"Title {pmid}") for pmid in range(1, 31)]
    update = pubmed_file(tmp_path / "update.xml.gz", [(pmid, "New") for pmid in range(1, 31)])
    build_corpus([update], tmp_path / "corpus")
    for split, articles in before.items():
        assert list(read(tmp_path / "corpus" / split)) == [
            replace(a, title="New") for a in articles
        ]


def test_a_corpus_stored_in_format_2_opens_whole(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("format-2.zip")) as archive:
        archive.extractall(tmp_path)
    first, second = read(tmp_path)
    assert list(map(str, first.publication_types + first.concepts)) == ["Review", "zorbamab"]
    assert (first.keywords, str(first.headings[0])) == (("wheeze",), "*Asthma/drug therapy")
    assert second.publication_types is second.concepts is None
