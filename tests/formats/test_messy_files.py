import csv
import io
import random

import openpyxl
import pytest

from meshmark import read
from meshmark.errors import InputError

GOUT, ACNE, MUMPS = "Gout in the elderly", "Acne and diet", "Mumps in Japan"


def titles(articles):
    return [article.title for article in articles]


@pytest.mark.parametrize(
    "text",
    [
        f"Title,Notes\n{GOUT},x\n{ACNE},y\nPMID,Title,Abstract\n7,{MUMPS},Fever.\n",
        f"PMID,Title,Abstract\n5,{GOUT},\n6,{ACNE},\nTitle,Abstract,PMID\n{MUMPS},Fever.,7\n",
        f"PMID,Title,Abstract\n5,{GOUT},\n6,{ACNE},\n\ufeffAbstract;PMID;Title\nFever.;7;{MUMPS}\n",
        f"Title\n{GOUT}\n{ACNE}\nPMID,Title,Abstract\n7,{MUMPS},Fever.\n",
        f"Exported on 1 May\nTitle,PMID,Abstract\n{GOUT},5,\n{ACNE},6,\n"
        f"Exported on 22 May\n\nTITLE,PMID,ABSTRACT\n{MUMPS},7,Fever.\n",
    ],
)
def test_each_header_governs_the_rows_below_it(parse, text):
    articles = parse(text, "joined.csv")
    assert titles(articles) == [GOUT, ACNE, MUMPS]
    assert (articles[2].pmid, articles[2].abstract) == ("7", "Fever.")


@pytest.mark.parametrize("title", ["Abstract", "Abstracts", "Summary", "Title", "Description"])
def test_an_article_may_be_called_like_a_column(parse, title):
    assert titles(parse(f"Title,Type,Notes\n{GOUT},,\n{title},Editorial,\n")) == [GOUT, title]


def test_rows_above_the_only_known_header_are_reported(parse, caplog):
    assert titles(parse(f"Name,Body\n{GOUT},Pain.\nTitle,Abstract\n{ACNE},Spots.\n")) == [ACNE]
    assert "the 2 rows above line 3 were taken for notes" in caplog.text


def test_a_message_quotes_the_real_header(parse):
    with pytest.raises(InputError, match="among 'Nr', 'Name', 'Aims'; name them"):
        parse('Nr,Name,Aims\n1,Gout,"a; b; c; d; e\nf; g"\n', "list.csv")


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "given",
    [
        ['"Long gout', ACNE, 'A so-called cure"'],
        ['"Long gout', ACNE, MUMPS],
        ['"Gout" at home', 'A 5" needle', '"Acne'],
        ['"Long gout', '"Short acne', MUMPS],
    ],
)
def test_stray_quotation_marks_do_not_merge_rows(parse, separator, given):
    rows = [["id", "title", "abstract"], *([str(n), t, "Text."] for n, t in enumerate(given))]
    rows.append(["9", "Last", "Text."])
    assert titles(parse("".join(separator.join(row) + "\n" for row in rows))) == [*given, "Last"]


def test_quotation_marks_that_are_not_doubled(parse):
    [article] = parse('"id","title","abstract"\n"1","The "best", or worst","Pain, mostly."\n')
    assert (article.title, article.abstract) == ('The "best", or worst', "Pain, mostly.")


@pytest.mark.parametrize("width", [2, 3, 4])
def test_prose_with_line_breaks_stays_in_its_cell(parse, width):
    rng = random.Random(width)
    pieces = ["word", " and", ", then", ".\nNext", ".\n\nNew", ' "so"', " 1,000"]
    texts = [
        "Text" + "".join(rng.choices(pieces, k=rng.randrange(1, 9))) + ", end" for _ in range(500)
    ]
    rows = [["title", "abstract", "x", "y"], *([GOUT, text, "1", "2"] for text in texts)]
    saved = io.StringIO()
    csv.writer(saved).writerows(row[:width] for row in rows)
    assert [article.abstract for article in parse(saved.getvalue())] == texts


def test_scopus_has_a_cell_for_each_funding_text(parse):
    header = "Title,Year,Abstract,Funding Text 1,Funding Text 2,References,EID\n"
    rows = "".join(f"{GOUT},2021,Pain.,{'Paid.,' * n}Refs,2-s2.0-{n}\n" for n in (1, 2, 4))
    assert [a.id for a in parse(header + rows)] == ["2-s2.0-1", "2-s2.0-2", "2-s2.0-4"]
    with pytest.raises(InputError, match="line 2: 8 cells under 7 columns"):
        parse(f"{header}Gout, again,2021,Pain.,Paid.,Paid.,Refs,2-s2.0-1\n")


def test_a_formula_without_a_value_is_reported(parse):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in ["title", "total"], [GOUT, "=1+2"], ['="Ac"&"ne"']:
        book.active.append(row)
    book.save(stream)
    with pytest.raises(InputError, match="row 3: 'title' is a formula with no stored value"):
        parse(stream.getvalue())


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("title,author\nSjögren’s syndrome,x\nGout,Garc".encode() + b"\xeda\n", 3),
        ("title,author\n“Gout”,x\n\nGout,Garc".encode() + b"\xeda\n", 4),
        ("title,author\nGout,x\nAcne,李华\n".encode("gbk"), 3),
        ("title,author\nβ blockers,x\n".encode("gbk"), 2),
        ("title,author\nGout,山田花子\n".encode("shift_jis"), 2),
        ("title,author\nGout,Иванова\n".encode("cp1251"), 2),
        ("title,author\nMénière disease,x\n".encode("mac_roman"), 2),
    ],
)
def test_an_encoding_that_cannot_be_told_is_refused_at_its_line(parse, content, line):
    with pytest.raises(InputError, match=f"line {line}: .*--encoding"):
        parse(content)


def test_a_late_change_of_encoding_is_refused_at_its_line(parse):
    western = "title,abstract\n" + f"Café,{'x' * 1000}\n" * 2000
    with pytest.raises(InputError, match=r"line 2002: .*not Windows-1252"):
        parse(western.encode("cp1252") + "Sjögren,x\n".encode())


def test_western_text_is_not_refused(parse):
    title = "“CAFÉ” – „Fuß“, ações, Määttä, ¿qué?, «été», 37±1\xa0°C, 5\xa0µg, Šimek’s…"
    assert titles(parse(f"title\tid\n{title}\t1\n".encode("cp1252"))) == [title]


@pytest.mark.parametrize("layout", ["{1}\n", "{0}. {1}\n\n", "- {1}\r\n"])
@pytest.mark.parametrize(
    "listed", [[GOUT, ACNE], [GOUT, "mRNA vaccines: a review.", MUMPS, "Why?"]]
)
def test_a_list_of_titles(parse, caplog, layout, listed):
    articles = parse("".join(layout.format(*pair) for pair in enumerate(listed, 1)), "list.txt")
    assert [(a.title, a.abstract) for a in articles] == [(title, "") for title in listed]
    assert f"a list of {len(listed)} titles" in caplog.text


def test_a_list_of_titles_under_a_header(parse):
    assert titles(parse(f"Title\nAbstract thinking\n{GOUT}\n")) == ["Abstract thinking", GOUT]


ABSTRACT = (
    "We gave allopurinol to eighty people for a year. Flares fell by half, and rash was rare."
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{GOUT}\n{ABSTRACT}\n\n{ACNE}\n{ABSTRACT}\n", "2 titles, each with its abstract"),
        (f"{GOUT}\nAbstract\n{ABSTRACT}\n\n{ACNE}\nAbstract\n{ABSTRACT}\n", "several articles"),
        (f"{ABSTRACT * 8}\n" * 5, "5 abstracts, one to a line"),
        (f"Example A. {GOUT}. J Test. 2020;1:2.\n" * 3, "list of references"),
        (f"{GOUT}.\n{ACNE}.\n{MUMPS}.\n", "may be a list of titles.*the word title"),
    ],
)
def test_many_records_are_never_one_article(parse, text, message):
    with pytest.raises(InputError, match=f"{message}.*--text"):
        parse(text, "notes.txt")


@pytest.mark.parametrize(
    "rest",
    [
        ABSTRACT.replace(". ", ".\n"),
        ABSTRACT.replace("to ", "to\n").replace("fell ", "fell\n"),
        "Allopurinol lowers urate.\nFlares become rare.\nRash is uncommon.",
        f"Ann Example, Bo Sample\nUniversity of Somewhere\n\n{ABSTRACT}\n\nKeywords: gout",
        f"Background\n{ABSTRACT}\nStudy population and sites\n{ABSTRACT}\nConclusions\n{ABSTRACT}",
        f"BACKGROUND: {ABSTRACT}\nMETHODS: {ABSTRACT}\nRESULTS: Good.",
    ],
)
def test_one_article_however_laid_out(parse, rest):
    assert [(a.title, a.abstract) for a in parse(f"{GOUT}\n{rest}\n")] == [(GOUT, rest)]


def test_a_long_text_node_is_not_malformed(parse):
    record = f"<MedlineCitation><Article><ArticleTitle>{'x' * 12_000_000}</ArticleTitle></Article>"
    [article] = parse(f"<PubmedArticle>{record}</MedlineCitation></PubmedArticle>")
    assert len(article.title) == 12_000_000


def test_real_shapes(shared):
    refused = {"formulas.xlsx": "formula", "gbk.csv": "--encoding", "one_stray_byte.ris": "line 9"}
    with (shared / "inputs/EXPECTED.tsv").open() as listing:
        rows = list(csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE))
    for name, expected in ((row["file"], row["right result"]) for row in rows):
        if name in refused:
            with pytest.raises(InputError, match=refused[name]):
                list(read(shared / "inputs" / name))
            continue
        articles = list(read(shared / "inputs" / name))
        assert all(article.title for article in articles), name
        assert not expected[0].isdigit() or len(articles) == int(expected[0]), name
        assert "abstract" not in expected or all(a.abstract for a in articles), name
