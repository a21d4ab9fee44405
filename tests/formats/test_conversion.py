"""What is written keeps the reference whole, as other people's parsers read it."""

import csv
import io
import json
import zipfile
from importlib.resources import files

import openpyxl
import pytest
import rispy
from Bio import Entrez, Medline
from lxml import etree
from openpyxl.comments import Comment
from openpyxl.styles import Font

from meshmark import Article, Indexed, read, write

RIS = """TY  - JOUR
ID  - mine-1
TI  - Gout & diet
AU  - Example, Ann B.
AU  - Gout Study Group
AB  - Joints swell.
JO  - J Test
T2  - Journal of Tests
PY  - 2020
VL  - 4
IS  - 2
SP  - 11
EP  - 19
SN  - 1234-567X
KW  - purines
KW  - diet, western
DO  - 10.1000/a
UR  - https://pubmed.ncbi.nlm.nih.gov/12/
ER  -
"""
WHOLE = (
    "Gout & diet",
    "Example, Ann B.|Gout Study Group",
    "4",
    "2",
    "11-19",
    "purines|diet, western",
)
FORMATS = ["ris", "medline", "xml", "csv", "tsv", "xlsx", "jsonl"]


def theirs(output, format):
    """The title, authors, volume, issue, pages and the record's own keywords."""
    if format == "ris":
        [r] = rispy.loads(output.decode())
        pages = f"{r['start_page']}-{r['end_page']}"
        found = r["title"], r["authors"], r["volume"], r["number"], pages, r["keywords"]
    elif format == "medline":
        [r] = Medline.parse(io.StringIO(output.decode()))
        found = r["TI"], r["FAU"] + r["CN"], r["VI"], r["IP"], r["PG"], r["OT"]
    elif format == "xml":
        [r] = (a["MedlineCitation"] for a in Entrez.read(io.BytesIO(output))["PubmedArticle"])
        article, issue = r["Article"], r["Article"]["Journal"]["JournalIssue"]
        names = [
            a.get("CollectiveName") or f"{a['LastName']}, {a['ForeName']}"
            for a in article["AuthorList"]
        ]
        pages = article["Pagination"]["MedlinePgn"]
        found = (
            article["ArticleTitle"],
            names,
            issue["Volume"],
            issue["Issue"],
            pages,
            r["KeywordList"][0],
        )
    else:
        r = json.loads(output) if format == "jsonl" else first_row(output, format)
        listed = {k: v.split("; ") if isinstance(v, str) else v for k, v in r.items()}
        found = (
            r["title"],
            listed["authors"],
            r["volume"],
            r["issue"],
            r["pages"],
            listed["keywords"],
        )
    title, authors, *numbers, keywords = found
    return (
        title,
        "|".join(authors),
        *numbers,
        "|".join(k for k in keywords if "[meshmark]" not in k),
    )


def first_row(output, format):
    if format == "xlsx":
        header, row = openpyxl.load_workbook(io.BytesIO(output)).active.values
        return dict(zip(header, row, strict=True))
    lines = io.StringIO(output.decode("utf-8-sig"))
    return next(csv.DictReader(lines, delimiter="\t" if format == "tsv" else ","))


@pytest.mark.parametrize("first", FORMATS)
@pytest.mark.parametrize("second", FORMATS)
def test_a_reference_survives_any_two_formats(parse, written, first, second):
    output = written(parse(written(parse(RIS), first, full=True)), second, full=True)
    assert theirs(output, second) == WHOLE
    [article] = parse(output)
    found = article.id, article.pmid, article.doi, article.journal, article.year, article.indexing
    assert found == ("mine-1", "12", "10.1000/a", "J Test", 2020, ())


@pytest.mark.parametrize("format", FORMATS)
def test_a_records_own_indexing_is_carried_apart_from_ours(parse, written, assigned, format):
    [article] = parse(
        written(parse("PMID- 1\nTI  - x\nMH  - *Gout/diet therapy\n"), format, full=True)
    )
    assert list(map(str, article.indexing)) == ["*Gout/diet therapy"]
    assert list(map(str, article.predictions)) == list(map(str, assigned))


@pytest.fixture(scope="module")
def dtd():
    """NLM's DTD, less MathML, which it would fetch."""
    text = (files("Bio.Entrez") / "DTDs/pubmed_250101.dtd").read_text()
    return etree.DTD(io.StringIO(text.replace("%mathml-in-pubmed;", "")))


def test_pubmed_xml_is_valid(parse, written, dtd):
    articles = [
        Article(),
        Article(id="a", doi="10.1000/a"),
        *parse(RIS),
        *parse("title,mesh\nx,Gout\n"),
    ]
    output = written(articles, "xml")
    dtd.assertValid(etree.XML(output))
    dtd.assertValid(etree.XML(written(parse(output), "xml")))


def test_real_exports_become_valid_xml_and_keep_their_authors(shared, written, dtd):
    for path in sorted((shared / "exports").iterdir()):
        if path.suffix not in (".tsv", ".xml", ".json"):
            articles = list(read(path))
            dtd.assertValid(etree.XML(written(articles, "xml")))
            records = rispy.loads(written(articles, "ris").decode())
            named = sum("authors" in r or "first_authors" in r for r in records)
            assert len(records) == len(articles) and named >= 0.8 * len(records), path.name


def test_other_programs_find_a_record_whose_type_came_late(parse, written):
    output = written(parse("DB  - X\nTI  - Gout\nTY  - BOOK\nER  - \nTI  - Acne\nER  - \n"), "ris")
    found = [(r["type_of_reference"], r["title"]) for r in rispy.loads(output.decode())]
    assert found == [("BOOK", "Gout"), ("JOUR", "Acne")]


def test_json_keeps_every_key_and_value(parse, written):
    given = {"id": 7, "title": "Gout", "summary": "Pain.", "status": "include", "doi": "pending"}
    given |= {
        "year": "2020-05-17",
        "pmid": None,
        "headings": ["Gout"],
        "big": 2**70,
        "a": {"b": []},
    }
    once = written(parse(json.dumps(given)), "jsonl", full=True)
    line = json.loads(once)
    assert (line["id"], line["status"], line["year"]) == ("7", "ok", 2020)
    assert given.items() <= (line | line["meshmark_input"]).items()
    assert json.loads(written(parse(once), "jsonl", full=True)) == line


def test_json_keys_become_columns(parse, written):
    row = first_row(
        written(parse('{"title": "Gout", "status": "include", "cost": 5}'), "csv"), "csv"
    )
    assert (row["status"], row["cost"], row["meshmark_status"]) == ("include", "5", "ok")


@pytest.fixture
def workbook():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for row in ["My search"], ["title", "link", "total"], ["Gout", "text", "=1+2"], [], ["Acne"]:
        sheet.append(row)
    sheet["B3"].hyperlink, sheet["A3"].comment = "https://example.org/", Comment("Check", "")
    sheet["E3"].font = sheet["J3"].font = Font(bold=True)  # empty, but stored
    book.create_sheet("Decisions").append(["id", "verdict"])
    book.save(stream)
    return stream.getvalue()


def test_a_workbook_comes_back_whole(parse, written, workbook):
    output = written(parse(workbook), "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(output)).active
    assert [row[:4] for row in sheet.values] == [
        ("My search", None, None, None),
        ("title", "link", "total", "meshmark_status"),
        ("Gout", "text", "=1+2", "ok"),
        (None, None, None, None),
        ("Acne", None, None, "ok"),
    ]
    assert (sheet["B3"].hyperlink.target, sheet["A3"].comment.text) == (
        "https://example.org/",
        "Check",
    )
    before, after = (zipfile.ZipFile(io.BytesIO(content)) for content in (workbook, output))
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]
    cells = etree.XML(after.read(changed[0])).xpath("//*[@r='3']/*/@r")
    assert cells == ["A3", "B3", "C3", "D3", "E3", "F3", "G3", "H3", "I3", "J3"]
    again = openpyxl.load_workbook(io.BytesIO(written(parse(output), "xlsx"))).active
    assert list(again.values) == list(sheet.values)


def test_part_of_a_workbook_says_what_it_loses(parse, written, workbook, caplog):
    assert [a.title for a in parse(written(parse(workbook)[1:], "xlsx"))] == ["Acne"]
    assert "links, comments and other sheets" in caplog.text


def test_a_submission_has_each_pmid_once(assigned, caplog):
    stream = io.BytesIO()
    versions = [Indexed(Article(pmid="1"), "ok", assigned[:n]) for n in (2, 1)]
    write(versions, stream, "bioasq")
    assert json.loads(stream.getvalue()) == {"documents": [{"labels": ["D006801"], "pmid": 1}]}
    assert "last record of each PMID" in caplog.text
