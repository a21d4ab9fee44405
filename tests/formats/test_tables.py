import csv
import datetime
import io
import random

import openpyxl
import pytest

from meshmark import Article, Heading
from meshmark.errors import InputError

ROWS = [
    ["Record ID", "PubMed ID", "Article Title", "ABSTRACT ", "Year", "Notes"],
    ["007", "1234", "Café, or tea; a trial", 'They said "no".\nTwice.', "2020", "keep"],
    ["008", "", "Gout", "", "", ""],
]
EXPECTED = [
    Article(id="007", pmid="1234", title=ROWS[1][2], abstract=ROWS[1][3], year=2020),
    Article(id="008", title="Gout"),
]
NOTES = [["Search of 1 May"], ["Title", "My review"], []]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    book, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def cells(output, format):
    if format == "xlsx":
        sheet = openpyxl.load_workbook(io.BytesIO(output)).active
        assert all(cell.data_type != "f" for row in sheet for cell in row)
        return [["" if value is None else value for value in row] for row in sheet.values]
    return list(csv.reader(io.StringIO(output.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_delimited_however_saved(parse, separator, encoding):
    rows = [*NOTES, ROWS[0], ROWS[1], [""] * 6, ROWS[0], ROWS[2]]
    assert parse(as_csv(rows, separator).encode(encoding), keep_records=False) == EXPECTED


def test_xlsx_finds_its_sheet_and_names_the_others(parse, caplog):
    rows = [*NOTES, ROWS[0], [*ROWS[1][:1], 1234.0, *ROWS[1][2:4], 2020], ROWS[2]]
    book = as_xlsx(Cover=[["Hello"]], Found=rows, Excluded=[["title"], ["Other"]])
    assert parse(book, keep_records=False) == EXPECTED
    assert "'Excluded' use --sheet" in caplog.text
    assert [article.title for article in parse(book, sheet="excluded")] == ["Other"]
    with pytest.raises(InputError, match="no sheet 'x' among 'Cover', 'Found'"):
        parse(book, sheet="x")


def test_xls(parse):
    xlwt = pytest.importorskip("xlwt", reason="needs xlwt to write the old Excel format")
    book, stream = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("savedrecs")
    for y, row in enumerate(ROWS):
        for x, cell in enumerate(row):
            sheet.write(y, x, int(cell) if cell in ("1234", "2020") else cell)
    book.save(stream)
    assert parse(stream.getvalue(), keep_records=False) == EXPECTED
    with pytest.raises(InputError, match="workbook"):
        parse(stream.getvalue()[:900])


def test_web_of_science_has_no_quoting_and_keywords_under_id(parse):
    text = 'PT\tTI\tID\tAB\tUT\nJ\t"Gout" at home\tJOINTS\t"A 5 cm\tWOS:1\t\n'
    [article] = parse(text)
    assert (article.id, article.title, article.abstract) == ("WOS:1", '"Gout" at home', '"A 5 cm')


def test_a_missing_abstract_column_is_pointed_out(parse, caplog):
    [article] = parse('PMID,Title\n"1,234,567",Gout\n')
    assert (article.pmid, article.title) == ("1234567", "Gout")
    assert "no abstract column" in caplog.text


def test_one_column(parse):
    assert [a.title for a in parse("title\nGout, a review\nAcne\n")] == ["Gout, a review", "Acne"]


def test_columns_can_be_named(parse):
    text = "Name,Title,Body\nGout,Dr,Joints swell.\n"
    [article] = parse(text, columns={"title": "name", "abstract": "Body"})
    assert (article.title, article.abstract) == ("Gout", "Joints swell.")
    with pytest.raises(InputError, match="no column 'Text' among 'Name', 'Title', 'Body'"):
        parse(text, columns={"abstract": "Text"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,body\nGout,Joints swell.\n", "no column for a title or an abstract among 'name'"),
        ("title,abstract\nGout, a review,Joints swell.\n", "line 2: 3 cells under 2 columns"),
        ('title,abstract\nGout,Pain.\nAcne,"Spots', "line 3: the file is cut short"),
        ("title,abstract\nGout,Pain.\nAcn", "line 3: the file is cut short"),
        ("title,title,abstract\na,b,c\n", "line 1: two columns are called 'title'"),
        ("title,abstract\n", "no articles found"),
    ],
)
def test_an_ambiguous_table_is_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


BARE = Heading("", "Aged, 80 and over"), Heading("", "Stroke")
MARKED = BARE[0]._replace(major=False), Heading("", "Stroke", 1.0, True, ("drug therapy",))


@pytest.mark.parametrize(
    ("cell", "headings"),
    [
        ("Aged, 80 and over; Stroke", BARE),
        ("['Aged, 80 and over', 'Stroke']", BARE),
        ("Aged, 80 and over|Stroke/*drug therapy", MARKED),
        ("Aged, 80 and over\n\n*Stroke/dt [Drug Therapy]", MARKED),
        ("D000369, D020521", (Heading("D000369", ""), Heading("D020521", ""))),
        ("NA", ()),
    ],
)
def test_mesh_column(parse, cell, headings):
    assert parse(as_csv([["title", "MeSH Terms"], ["x", cell]]))[0].headings == headings


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_own_columns_are_kept_and_never_overwritten(parse, written, format):
    once = written(parse(as_csv(ROWS, ";")), format)
    assert [row[:6] for row in cells(once, format)] == [[n.strip() for n in ROWS[0]], *ROWS[1:]]
    assert cells(once, format)[1][6:] == [
        "ok",
        "Humans; *Myocardial Infarction/drug therapy/prevention & control",
        "D006801; D009203",
        "0.980; 0.750",
        "",
        "",
    ]
    assert cells(written(parse(once), format), format) == cells(once, format)


def test_tables_with_different_columns_are_aligned(parse, written):
    second = [["b", "title", "b"], [datetime.date(2020, 1, 2), "Acne", 1.5, "beyond"]]
    articles = parse("title,a\nGout,1\n") + parse(as_xlsx(Sheet=second))
    assert [row[:5] for row in cells(written(articles, "xlsx"), "xlsx")] == [
        ["title", "a", "b", "b", ""],
        ["Gout", "1", "", "", ""],
        ["Acne", "", "2020-01-02", 1.5, "beyond"],
    ]


def test_no_cell_runs_as_a_formula(parse, written):
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"]
    articles = parse(as_csv([["title", "=A1"], *(["x", cell] for cell in [*risky, "-1.5"])]))
    quoted = [f"'{cell}" for cell in ["=A1", *risky]]
    assert [row[1] for row in cells(written(articles, "csv"), "csv")] == [*quoted, "-1.5"]
    assert [row[1] for row in cells(written(articles, "xlsx"), "xlsx")] == ["=A1", *risky, "-1.5"]


def test_a_cell_too_long_for_excel_is_not_lost(written, caplog):
    _, row = cells(written([Article(abstract="ab" * 20_000)], "xlsx"), "xlsx")
    assert row[4] + row[-1] == "ab" * 20_000
    assert "too long for Excel" in caplog.text


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
def test_any_text_survives(parse, written, format):
    rng = random.Random(1)
    pieces = [*'a ,;|\t"\n\x0bé😀', "_x0041_", "\nTY  - JOUR\n", "\nPMID- 1\n"]
    titles = [f"a{''.join(rng.choices(pieces, k=12))}z" for _ in range(300)]
    output = written([Article(title=title) for title in titles], format)
    assert [article.title for article in parse(output)] == titles
