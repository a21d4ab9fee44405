import pytest

from meshmark import Heading
from meshmark.errors import InputError

MEDLINE = """
PMID- 11
DP  - 2020 Feb
TI  - Café-au-lait spots
      in children.
AB  - First half.
      \x20
      Second half.
AID - S0 [pii]
AID - 10.1000/m [doi]
TA  - J Test
MH  - Neurofibromatosis 1/diagnosis/*drug
      therapy
MH  - Child

PMID- 12
TI  - Gout.
"""
RIS = """Record #1 of 2
Provider: A database

TY  - JOUR
ID  - 7
TI  - Café-au-lait spots
in children.
AB  - First half.
AB  - Second half.
AB  - Copyright of the journal is the property of its publisher.
KW  - skin
PY  - 2020///
DO  - https://doi.org/10.1000/m
ER  -
Link to the full text: none

2.
TY  - JOUR
T1  - Gout.
ER  -"""
WOS = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI Café-au-lait spots
   in children.
AB First half.
   Second half.
ID KEYWORDS PLUS
PY 2020
DI 10.1000/m
UT WOS:1
ER

PT J
TI Gout.
UT MEDLINE:12
ER

EF"""
BIBTEX = r"""% Saved by a reference manager
@string{rest = "in children."}
@ARTICLE{same,
  TITLE = "{Caf\'{e}}-au-lait spots " # rest,
  abstract = {First half.
    Second half.},
  year = 2020, doi = {10.1000/m}
}
@article{same, title = {{G}out.}, pmid = {12}}
"""
ABSTRACTS = """
1. J Test. 2020 Feb;3(1):1-2. doi: 10.1000/m.

Café-au-lait spots
in children.

[Article in French]

Skin Study Group(1).

Author information:
(1)A department of a hospital in a town.

Comment in
    J Test. 2021;4:5.

First half.

Second half.

© 2020 The publisher.

DOI: 10.1000/m
PMID: 11 [Indexed for MEDLINE]

Conflict of interest statement: There is none.


2. J Test. 2021;4:5.

Gout.

[No authors listed]

PMID: 12
"""
SAMPLES = {"medline": MEDLINE, "ris": RIS, "wos": WOS, "bibtex": BIBTEX, "abstracts": ABSTRACTS}


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_whole_records_however_saved(parse, kind, encoding, newline):
    first, second = parse(SAMPLES[kind].replace("\n", newline).encode(encoding), "export.ris")
    assert first.title == "Café-au-lait spots in children."
    assert (first.abstract, first.year, first.doi) == (
        "First half. Second half.",
        2020,
        "10.1000/m",
    )
    assert (second.title, second.abstract) == ("Gout.", "")
    assert second.pmid == ("" if kind == "ris" else "12")


@pytest.mark.parametrize("kind", SAMPLES)
def test_joined_files_longer_than_the_reading_buffer(parse, kind):
    one = f"\ufeff{SAMPLES[kind].replace('half.', 'half.' + ' word' * 500)}\n"
    if kind == "bibtex":
        one = one.replace(r"\'{e}", "é")
    texts = [(a.title, a.abstract) for a in parse(one)]
    assert [(a.title, a.abstract) for a in parse(one * 250)] == texts * 250


@pytest.mark.parametrize("kind", ["ris", "wos", "bibtex", "abstracts"])
def test_cut_short(parse, kind):
    with pytest.raises(InputError, match=r"line \d+: .*cut short"):
        parse(SAMPLES[kind].partition("out.")[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TI  - Acne\n\nTY  - JOUR\nTI  - Gout\nER  - \n", "line 1: a field stands outside"),
        (MEDLINE.replace("PMID- 12\n", ""), "line 2: a record has two titles"),
    ],
)
def test_a_record_without_its_first_line_is_not_lost(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_wrapped_heading_is_one_heading(parse):
    assert parse(MEDLINE)[0].headings == (
        Heading("", "Neurofibromatosis 1", 1.0, True, ("diagnosis", "drug therapy")),
        Heading("", "Child", 1.0, False),
    )


@pytest.mark.parametrize(
    ("lines", "after", "pmid"),
    [
        ("ID  - 123", "", ""),
        ("ID  - 123\nDB  - Ovid MEDLINE(R)", "", "123"),
        ("ID  - 123", "Link: https://ovid.example/?T=JS&D=medl&AN=123", "123"),
        ("ID  - 123", "Link: https://ovid.example/?T=JS&D=emed&AN=123", ""),
        ("ID  - 5\nAN  - 123\nDP  - NLM", "", "123"),
        ("AN  - 123\nDB  - CINAHL", "", ""),
        ("C2  - 123\nDB  - Scopus", "", "123"),
        ("C2  - 123", "", ""),
        ("AN  - 999\nC5  - 123\nDB  - Embase\nDB  - Medline", "", "123"),
        ("C3  - EMBASE 999,PUBMED 123", "", "123"),
        ("UR  - https://pubmed.ncbi.nlm.nih.gov/123/", "", "123"),
    ],
)
def test_only_a_pmid_is_taken_for_one(parse, lines, after, pmid):
    assert parse(f"TY  - JOUR\nT1  - Gout\n{lines}\nER  - \n{after}\n")[0].pmid == pmid


def test_ris_after_a_word_processor(parse):
    assert parse("TY  - JOUR\nTI  – Gout\nAB\xa0\xa0-\xa0Pain.\nER  -")[0].abstract == "Pain."


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"5% & 6\% cost $3, ~2 a {DAY}", "5% & 6% cost $3, ~2 a DAY"),
        (r"5% of $\beta$-cells in \textit{M{\"u}ller} glia", "5% of β-cells in Müller glia"),
        (r"\'etude at $5 \textless{} 6 #1", "étude at $5 < 6 #1"),
    ],
)
def test_latex(parse, latex, text):
    assert parse(f"@article{{key, abstract = {{{latex}}}}}")[0].abstract == text


@pytest.mark.parametrize(
    "title", ["Gout, a review", '["Gout"].', "[[18F]FDG uptake].", "<i>E. coli</i> in milk"]
)
def test_plain_text(parse, title):
    abstract = "Abstract\nJoints swell, and hurt.\nPMID: 12"
    [article] = parse(f"{title}\n\n{abstract}\n", "note.txt")
    assert (article.id, article.title, article.abstract) == ("note", title, abstract)


@pytest.mark.parametrize(
    "text", ["Old, or young\nBoth swell, and hurt.", "Gout\nWe noted author, title, journal, year."]
)
def test_prose_with_commas_is_not_a_table(parse, text):
    [article] = parse(text)
    assert f"{article.title}\n{article.abstract}" == text


def test_medline_output_adds_to_records(parse, written, assigned):
    before = parse(MEDLINE)
    output = written(before, "medline").decode()
    first, second = parse(output)
    assert all(record.strip() in output for record in MEDLINE.split("\n\n"))
    assert first.headings == before[0].headings
    assert "OTO - NOTNLM\nOT  - Humans [meshmark]\n" in output
    assert list(map(str, second.headings)) == list(map(str, assigned))
    assert output.count("GN  - MeSH headings assigned by meshmark") == 1


def test_ris_output_marks_headings_that_join_other_keywords(parse, written):
    first, second, _ = written(parse(RIS), "ris").decode().split("ER  - \n")
    assert first.startswith(RIS[RIS.index("TY") : RIS.index("ER  -")] + "KW  - Humans [meshmark]\n")
    assert (
        "KW  - Humans\nKW  - *Myocardial Infarction/drug therapy/prevention & control\n" in second
    )
    assert "N1  - Keywords: MeSH headings assigned by meshmark" in second
