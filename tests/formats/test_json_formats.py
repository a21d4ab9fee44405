import json
import random

import pytest

from meshmark import Article, Heading, Indexed
from meshmark.article import Explanation, Passage
from meshmark.errors import InputError, MeshmarkError
from meshmark.formats import to_dict

RECORD = '{"pmid": 12, "title": "Gout", "abstractText": "Joints swell."}'


@pytest.mark.parametrize(
    "layout",
    [
        "%s\n\n%s",
        "[%s, %s]",
        '{"articles":[\n%s,\n%s\n]}',
        '{"version": 2, "documents": [%s, %s], "more": {"a": []}}',
        "{'articles'=[\n%s,\n%s]}",
    ],
)
def test_layouts(parse, layout):
    expected = Article(id="12", pmid="12", title="Gout", abstract="Joints swell.")
    assert parse(layout % (RECORD, RECORD), keep_records=False) == [expected] * 2


def test_old_dumps_have_stray_bytes_and_odd_years(parse):
    record = '{"title": "Café #", "year": "1998 Dec", "meshMajor": ["Aged, 80 and over"]}'
    [article] = parse(f"{{'articles'=[{record}]}}".encode().replace(b"#", b"\xff"))
    assert (article.title, article.year) == ("Café \ufffd", 1998)
    assert article.headings == (Heading("", "Aged, 80 and over", major=None),)


def test_ids_stay_apart_and_missing_values_are_empty(parse):
    lines = '{"ID": 0, "Title": null, "abstract": NaN}\n{"title": "\\ud800", "documents": []}\n{}'
    found = [(a.id, a.pmid, a.title, a.abstract) for a in parse(lines)]
    assert found == [("0", "", "", ""), ("record-2", "", "?", ""), ("record-3", "", "", "")]


def test_keys_that_other_tools_use_differently_are_passed_over(parse):
    [article] = parse('{"title": "Gout", "labels": [0, 1], "journal": {"volume": 3}}')
    assert (article.title, article.journal, article.headings) == ("Gout", "", ())


def test_keys_can_be_named(parse):
    with pytest.raises(InputError, match=r"'body'.*--abstract-column"):
        parse('{"body": "Joints swell."}')
    assert parse('{"body": "Joints."}', columns={"abstract": "body"})[0].abstract == "Joints."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"title": "cut', "cut short"),
        ('{"title": {"size": 3}}', "title must be text"),
        ('"text"', "expected an object"),
        ('{"headings": [{"score": 1}]}', "neither a ui nor a name"),
        ('{"headings": [{"ui": "D006801", "score": "high"}]}', "score"),
        ('{"headings": 3}', "must be a list"),
        pytest.param('{"a":' + "[" * 100_000, "nests too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_named(parse, line, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parse(f"{RECORD}\n\n{line}")


def test_records_survive_wherever_the_reading_buffer_ends(parse):
    rng = random.Random(0)
    texts = ["".join(rng.choices('a "\\\n{]é😀', k=rng.randrange(999))) for _ in range(2500)]
    records = [{"title": text, "year": None, "n": -1.5e-7} for text in texts]
    for ascii_only in True, False:
        dump = json.dumps({"articles": records}, ensure_ascii=ascii_only, indent=1)
        assert [article.title for article in parse(dump)] == texts


def test_a_list_cut_anywhere_is_refused(parse):
    whole = f'{{"articles":[{RECORD},{RECORD}]}}'
    for end in range(2, len(whole)):
        with pytest.raises(InputError, match="cut short"):
            parse(whole[:end])


def test_output_has_the_documented_keys_and_reads_back(parse, written, assigned):
    output = written([Article(id="a", title="Gout", abstract="Joints swell.")], "jsonl")
    line = json.loads(output)
    assert list(line) == ["id", "title", "status", "headings", "publication_types", "concepts"]
    assert list(line["headings"][0]) == ["ui", "name", "score", "major", "qualifiers"]
    assert list(parse(output)[0].headings) == assigned


def test_full_output_keeps_every_field_and_the_earlier_indexing(parse, written, assigned):
    before = parse('{"abstract": "A.", "year": 2001, "batch": [1], "meshMajor": ["Gout"]}')
    output = written(before, "jsonl", full=True)
    line, [after] = json.loads(output), parse(output)
    assert (line["batch"], line["existing_headings"][0]["name"]) == ([1], "Gout")
    assert (after.abstract, after.year, list(after.headings)) == ("A.", 2001, assigned)


def test_explanation():
    why = Explanation((Passage("title", 0, 4, "Gout"),), (("gout", 2.0),), (("linear", 0.5),))
    result = Indexed(Article(title="Gout"), "ok", [Heading("D006073", "Gout", explanation=why)])
    assert to_dict(result)["headings"][0]["explanation"] == {
        "passages": [{"field": "title", "start": 0, "end": 4, "text": "Gout"}],
        "words": [{"word": "gout", "weight": 2.0}],
        "sources": [{"source": "linear", "weight": 0.5}],
    }


def test_submission(parse, written):
    output = written(parse(f'{RECORD}\n{{"id": "13", "title": "x"}}'), "bioasq")
    labels = ["D006801", "D009203"]
    assert json.loads(output) == {"documents": [{"labels": labels, "pmid": n} for n in (12, 13)]}
    assert [[h.ui for h in article.headings] for article in parse(output)] == [labels] * 2


def test_a_row_number_is_not_submitted_as_a_pmid(parse, written):
    with pytest.raises(MeshmarkError, match="needs PMIDs"):
        written(parse("TY  - JOUR\nID  - 13\nTI  - Gout\nER  -\n"), "bioasq")
