import io
import json
import sqlite3
import stat
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from meshmark import Heading, Indexed, Indexer, MeshmarkError, read
from meshmark.article import Article
from meshmark.review import Desk, NotFoundError, Store, export
from meshmark.review.exporting import EXPORTS, file_name

ASTHMA, ASPIRIN, HUMANS, MICE, STROKE = "D001249", "D001241", "D006801", "D051379", "D020521"

MEDLINE = b"""PMID- 11
TI  - Inhaled budesonide for asthma in children.
AB  - Children with asthma inhaled budesonide for a year, and their asthma improved.
AU  - Example AB

PMID- 12
TI  - Aspirin after myocardial infarction in older women.
AB  - Women who took aspirin after a myocardial infarction had fewer further infarctions.
AU  - Sample CD
"""


@pytest.fixture(scope="module")
def indexer():
    return Indexer.load()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "reviews.sqlite") as opened:
        yield opened


@pytest.fixture
def desk(store, indexer):
    return Desk(store, indexer)


def add(desk, content, name="search.nbib"):
    review = desk.add_file(name, io.BytesIO(content))
    list(desk.index(review))
    return review


def exported(store, review, format, unreviewed=False):
    stream = io.BytesIO()
    export(store, review, stream, format, unreviewed)
    return stream.getvalue()


def heading(entry, ui):
    return next(h for h in entry.headings if h.ui == ui)


def test_the_export_has_the_decisions_and_the_files_other_fields(desk, store):
    review = add(desk, MEDLINE)
    desk.decide(review, 1, ASPIRIN, "rejected")
    desk.decide(review, 1, STROKE, major=True, qualifiers=["prevention & control"])
    store.mark(review, 1)
    text = exported(store, review, "medline").decode()
    assert "PMID- 11" not in text
    assert "AU  - Sample CD" in text
    assert "MH  - *Stroke/prevention & control" in text
    assert [line for line in text.splitlines() if line.startswith("MH") and "Aspirin" in line] == []
    assert "Example AB" in exported(store, review, "medline", unreviewed=True).decode()


@pytest.mark.parametrize("format", EXPORTS)
def test_every_format_is_exported(desk, store, format):
    review = add(desk, MEDLINE)
    store.mark(review, 0)
    content = exported(store, review, format)
    if format == "xlsx":
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    assert (ASTHMA if format == "bioasq" else "Asthma").encode() in content


def test_suggestions_never_pass_for_reviewed_headings(desk, store, tmp_path):
    review = add(desk, MEDLINE)
    desk.decide(review, 1, ASPIRIN, "accepted")
    with pytest.raises(MeshmarkError, match="no article is marked as reviewed"):
        exported(store, review, "training")
    store.mark(review, 0)
    with pytest.raises(MeshmarkError, match="only reviewed"):
        exported(store, review, "training", unreviewed=True)
    export(store, review, tmp_path / "training.jsonl", "training")
    [article] = read(tmp_path / "training.jsonl")
    assert (article.pmid, article.abstract[:8]) == ("11", "Children")
    assert ASTHMA in [h.ui for h in article.headings]

    first, second = map(json.loads, exported(store, review, "jsonl", True).splitlines())
    assert {h["score"] for h in first["headings"]} == {1}
    assert [h["ui"] for h in second["headings"] if h["score"] == 1] == [ASPIRIN]
    assert file_name(store.review(review), "ris", True) == "search-partly-reviewed.ris"


def test_reopening_an_article_keeps_only_the_verdicts_given(desk, store):
    review = add(desk, MEDLINE)
    before = desk.decide(review, 0, ASTHMA, "rejected")
    store.mark(review, 0)
    assert store.mark(review, 0, False) == before
    assert store.review(review).reviewed == 0


def test_a_swap_carries_the_star_and_the_subheadings(desk):
    review = add(desk, MEDLINE)
    desk.decide(review, 0, ASTHMA, major=True, qualifiers=["therapy"])
    entry = desk.swap(review, 0, ASTHMA, STROKE)
    new = heading(entry, STROKE)
    assert heading(entry, ASTHMA).verdict == "rejected"
    assert (new.verdict, new.major, new.qualifiers) == ("accepted", True, ("therapy",))
    assert not heading(desk.swap(review, 0, STROKE, HUMANS), HUMANS).major


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, r: d.decide(r, 0, HUMANS, major=True), "never a major topic"),
        (lambda d, r: d.decide(r, 0, ASTHMA, qualifiers=["gardening"]), "does not take"),
        (lambda d, r: d.decide(r, 0, "D016454"), "publication type"),
        (lambda d, r: d.decide(r, 0, "D0"), "no heading 'D0'"),
        (lambda d, r: d.decide(r, 2, ASTHMA), "no article at position 2"),
        (lambda d, r: d.swap(r, 0, ASTHMA, "D016454"), "publication type"),
    ],
)
def test_a_refused_decision_changes_nothing(desk, store, change, message):
    review = add(desk, MEDLINE)
    before = store.entry(review, 0)
    with pytest.raises(MeshmarkError, match=message):
        change(desk, review)
    assert store.entry(review, 0) == before


def test_interrupted_indexing_goes_on_where_it_stopped(desk, store):
    lines = (json.dumps({"id": str(n), "title": "Asthma in children"}) for n in range(1200))
    review = desk.add_file("many.jsonl", io.BytesIO("\n".join(lines).encode()))
    with closing(desk.index(review)) as counts:
        assert 0 < next(counts) == store.review(review).articles < 1200
    desk.decide(review, 0, MICE)
    with pytest.raises(MeshmarkError, match="still being indexed"):
        exported(store, review, "csv", unreviewed=True)
    assert list(desk.index(review))[-1] == 1200
    assert [e.article.id for e in store.entries(review)] == [str(n) for n in range(1200)]
    assert heading(store.entry(review, 0), MICE).verdict == "accepted"


def test_a_file_cut_short_keeps_the_articles_before_the_cut(desk, store):
    review = add(desk, b'{"title": "Asthma"}\n{"title": "Stroke"}\n{"title": "Mi', "cut.jsonl")
    failed = store.review(review)
    assert (failed.state, failed.articles) == ("failed", 2)
    assert failed.error.startswith("cut.jsonl, line 3")
    assert exported(store, review, "ris", unreviewed=True).count(b"ER  -") == 2


def test_an_unreadable_file_starts_no_review(desk, store):
    with pytest.raises(MeshmarkError, match=r"^\.\./empty\.ris: "):
        desk.add_file("../empty.ris", io.BytesIO())
    assert store.reviews() == []


def test_what_a_reader_skipped_is_told(desk, store):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.nbib", MEDLINE)
        archive.writestr("b.jsonl", '{"colour": "red"}\n')
    review = store.review(add(desk, packed.getvalue(), "both.zip"))
    [warning] = review.warnings
    assert review.articles == 2
    assert "skipped both.zip/b.jsonl" in warning


def test_articles_past_the_limit_fail_the_review(desk, store, monkeypatch):
    monkeypatch.setattr("meshmark.review.desk.MOST_ARTICLES", 1)
    review = store.review(add(desk, MEDLINE))
    assert (review.state, review.articles) == ("failed", 1)
    assert "split the file" in review.error


def test_headings_are_not_exported_onto_another_article(store, caplog):
    review = store.create("search.nbib", 2024, io.BytesIO(MEDLINE))
    store.append(review, 0, [Indexed(Article(id="12", title="Aspirin"), "title-only", [])])
    store.mark(review, 0)
    text = exported(store, review, "medline").decode()
    assert [line for line in text.splitlines() if line[:2] in ("TI", "AB")] == ["TI  - Aspirin"]
    assert "no longer reads as it did" in caplog.text
    assert json.loads(exported(store, review, "training"))["id"] == "12"


def test_a_review_finds_its_record_where_a_later_release_reads_more_rows(store):
    table = (
        b"title,abstract,verdict\nGout,Pain.,no\npmid,title,abstract,verdict\n7,Acne,Spots.,yes\n"
    )
    review = store.create("joined.csv", 2024, io.BytesIO(table))
    store.append(review, 0, [Indexed(Article(id="7", title="Acne", abstract="Spots."), "ok", [])])
    store.mark(review, 0)
    assert exported(store, review, "csv").splitlines()[1:] == [b"7,Acne,Spots.,yes,ok,,,,,"]


def test_articles_are_walked_in_either_order(store):
    review = store.create("scores", 2024)
    scored = [[Heading(ASTHMA, "Asthma", score)] for score in (0.9, 0.4, 0.6, 0.4)]
    store.append(review, 0, (Indexed(Article(), "ok", headings) for headings in scored))
    store.mark(review, 2)
    assert [s.position for s in store.summaries(review, "certainty", 0, 9)] == [1, 3, 2, 0]
    assert [s.position for s in store.summaries(review, "file", 1, 2)] == [1, 2]
    places = [store.place(review, 3, "certainty"), store.place(review, 3, "file")]
    assert [(p.rank, p.previous, p.next, p.next_unreviewed) for p in places] == [
        (1, 1, 2, 0),
        (3, 2, None, 0),
    ]


def test_deleting_leaves_no_text_behind_and_other_reviews_alone(desk, store):
    kept, deleted = desk.add_text("Stroke in mice"), add(desk, MEDLINE)
    store.delete(deleted)
    assert [review.id for review in store.reviews()] == [kept]
    assert b"budesonide" not in store.path.read_bytes()
    assert desk.add_text("Stroke in rats") != deleted
    with pytest.raises(NotFoundError):
        store.entry(deleted, 0)


def test_a_store_is_private(store):
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


def test_a_store_of_format_1_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(Path(__file__).with_name("version-1.sql").read_text())
    with Store(tmp_path / "old") as store:
        text = exported(store, 1, "medline").decode()
    assert "AU  - Example AB\nMH  - *Asthma/therapy\nMH  - Humans\nGN" in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", "format 99.*upgrade meshmark"),
        ("PRAGMA application_id = 0", "not a meshmark review store"),
        (None, "cannot be opened as a review store"),
    ],
)
def test_other_files_are_refused_untouched(store, change, message):
    if change:
        with closing(sqlite3.connect(store.path)) as db:
            db.execute(change)
    else:
        store.path.write_bytes(MEDLINE)
    before = store.path.read_bytes()
    with pytest.raises(MeshmarkError, match=message):
        Store(store.path)
    assert store.path.read_bytes() == before


TRIAL = (
    "Pembrolizumab for advanced melanoma: a randomised controlled trial\n"
    "We randomly assigned 540 patients with melanoma to pembrolizumab or chemotherapy. "
    "Pembrolizumab lengthened survival, and fewer patients given pembrolizumab stopped early."
)


def test_types_and_concepts_are_judged_and_exported_for_training(desk, store, tmp_path):
    review = desk.add_text(TRIAL)
    entry = store.entry(review, 0)
    assert [concept.name for concept in entry.concepts] == ["pembrolizumab"]
    for judged in entry.publication_types:
        desk.decide_label(review, 0, "publication_types", judged.ui, "rejected")
    desk.decide_label(review, 0, "publication_types", "D016454", "accepted")
    (added, *_) = desk.indexer.find_concepts("lecanem")
    desk.decide_label(review, 0, "concepts", added.ui, "accepted")
    with pytest.raises(MeshmarkError, match="not a publication type"):
        desk.decide_label(review, 0, "publication_types", ASTHMA, "accepted")
    store.mark(review, 0)
    export(store, review, tmp_path / "training.jsonl", "training")
    (article,) = read(tmp_path / "training.jsonl")
    assert [label.name for label in article.publication_types] == ["Review"]
    assert [label.name for label in article.concepts] == ["pembrolizumab", "lecanemab"]


def test_a_review_that_never_asked_for_types_does_not_deny_them(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(Path(__file__).with_name("version-1.sql").read_text())
    with Store(tmp_path / "old") as store:
        export(store, 1, tmp_path / "training.jsonl", "training")
    (article,) = read(tmp_path / "training.jsonl")
    assert article.indexing and article.publication_types is article.concepts is None


def test_a_store_of_format_2_opens_with_its_types_and_concepts(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(Path(__file__).with_name("version-2.sql").read_text())
    with Store(tmp_path / "old") as store:
        result = store.entry(1, 0).result()
    assert list(map(str, result.publication_types)) == ["Review"]
    assert list(map(str, result.concepts)) == ["zorbamab", "Pale Marsh syndrome"]
