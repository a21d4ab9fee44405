"""meshmark's own headings never pass for NLM's, and a second run replaces the first's."""

import io
import json
from xml.etree.ElementTree import canonicalize

import pytest

from meshmark import Heading, Indexed, read, write

FORMATS = {
    "ris": "ris",
    "medline": "nbib",
    "xml": "xml",
    "csv": "csv",
    "xlsx": "xlsx",
    "jsonl": "jsonl",
}
BARE = "PMID- 1\nTI  - Gout\nAB  - Joints swell.\n"
INDEXED = f"{BARE}MH  - Humans\nMH  - *Gout\nOT  - purines\n"
LATER = [Heading("D000152", "Acne Vulgaris", 0.99999, True)]
REVIEWED = [Heading("D006073", "Gout", 1.0, True), Heading("D006801", "Humans", 1.0, False)]


@pytest.fixture
def again(parse):
    def run(content, headings, format):
        stream = io.BytesIO()
        write([Indexed(a, "ok", headings) for a in parse(content)], stream, format, full=True)
        return stream.getvalue()

    return run


def names(headings):
    return [heading.name for heading in headings]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("given", "own"), [(BARE, []), (INDEXED, ["Humans", "Gout"])])
def test_a_second_run_replaces_the_first(parse, again, assigned, format, given, own):
    twice = again(again(given, assigned, format), LATER, format)
    [article] = parse(twice)
    assert (names(article.indexing), names(article.predictions)) == (own, ["Acne Vulgaris"])
    if format == "xml":
        assert canonicalize(twice) == canonicalize(again(given, LATER, format))
    elif format != "xlsx":
        assert twice == again(given, LATER, format)


@pytest.mark.parametrize("format", FORMATS)
def test_a_review_counts_and_only_a_review_replaces_it(parse, again, assigned, format):
    reviewed = again(again(BARE, assigned, format), REVIEWED, format)
    assert names(parse(reviewed)[0].indexing) == ["Gout", "Humans"]
    [article] = parse(indexed := again(again(reviewed, assigned, format), LATER, format))
    assert (names(article.indexing), names(article.predictions)) == (
        ["Gout", "Humans"],
        ["Acne Vulgaris"],
    )
    [article] = parse(again(indexed, REVIEWED[:1], format))
    assert names(article.indexing) == ["Gout"]


def test_keywords_that_a_user_added_later_stay(again, assigned):
    edited = again(BARE, assigned, "ris").replace(b"KW  - Humans\n", b"KW  - Read Later\nHumans\n")
    lines = again(edited, LATER, "ris").decode().splitlines()
    assert [line for line in lines if line[:2] in ("KW", "Hu")] == [
        "KW  - Read Later",
        "KW  - *Acne Vulgaris [meshmark]",
    ]


def test_ris_of_release_0_2_is_known_as_ours(parse, again):
    note = "N1  - Keywords: MeSH headings assigned by meshmark, not by NLM"
    earlier = f"TY  - JOUR\nDP  - NLM\nTI  - Gout\nKW  - Humans\n{note}\nER  - \n"
    assert parse(earlier)[0].has_only_predictions
    assert b"Humans" not in again(earlier, LATER, "ris")


def test_edited_columns_are_kept(again, assigned):
    edited = again(BARE, assigned, "csv").replace(b"Humans; ", b"")
    header, row = again(edited, LATER, "csv").decode().splitlines()
    assert header.endswith("meshmark_concepts_2") and "*Myocardial Infarction" in row


@pytest.fixture(scope="module")
def outputs(toy, trained, meshmark, tmp_path_factory):
    """The toy articles indexed by meshmark, with and without their real headings."""
    folder = tmp_path_factory.mktemp("own")
    lines = (
        {"pmid": n, "title": a.title, "abstract": a.abstract}
        for n, a in enumerate(read(toy.train), 1)
    )
    (folder / "bare.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for given, name in (
        (folder / "bare.jsonl", "own.jsonl"),
        (folder / "bare.jsonl", "own.xml"),
        (toy.train, "both.jsonl"),
    ):
        assert not meshmark(
            "index", given, "--model", trained, "--full", "--top", 1, "-o", folder / name
        ).returncode
    return folder


@pytest.mark.parametrize("name", ["own.jsonl", "own.xml"])
def test_commands_refuse_our_own_headings(outputs, toy, trained, meshmark, tmp_path, name):
    for command in (
        ["evaluate", "--model", trained],
        ["train", "--mesh", toy.mesh, "-o", tmp_path / "model"],
        ["corpus", "build", "--method", "manual", "-o", tmp_path / "corpus"],
        ["corpus", "sample", "-n", 5],
    ):
        done = meshmark(*command, outputs / name)
        assert done.returncode == 1 and "only the headings that meshmark assigned" in done.stderr
    assert not meshmark("corpus", "build", outputs / name, "-o", tmp_path / "all").returncode
    assert not any(article.headings for article in read(tmp_path / "all"))


def test_the_real_indexing_is_used_where_there_is_some(outputs, toy, trained, meshmark):
    def score(*arguments):
        return json.loads(meshmark("evaluate", *arguments, "--json").stdout)["micro_f1"]

    real = score(toy.train, "--model", trained, "--top", 1)
    assert score(outputs / "both.jsonl", "--model", trained, "--top", 1) == real < 0.9
    both = outputs / "both.jsonl"
    assert score(both, "--predictions", both, "--mesh", toy.mesh) == real
