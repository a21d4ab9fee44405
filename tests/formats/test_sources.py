"""Each source's export of the same two articles gives the same two articles."""

import csv
import io
import json
from xml.sax.saxutils import escape

import pytest

from meshmark import Heading
from meshmark.errors import InputError
from meshmark.formats.citation import citation_of

TEXTS = [
    ("Allopurinol for gout in the elderly", "We gave allopurinol to 80 people. Flares fell."),
    ("Acne and diet in students", "Milk was linked with acne, and chocolate was not."),
]
JOURNAL = "Journal of Tests"


def each(layout, between="", around="{}", clean=str):
    records = (
        layout.replace("TITLE_", clean(title)).replace("TEXT_", clean(text)).replace("N_", str(n))
        for n, (title, text) in enumerate(TEXTS, 1)
    )
    return around.replace("{}", between.join(records))


def xml(layout, around):
    return each(layout, around=around, clean=escape)


def as_json(record, around="[{}]", between=","):
    return each(json.dumps(record), between, around)


def table(columns, above=""):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([columns, columns.values()])
    header, _, row = text.getvalue().partition("\r\n")
    return each(row, around=f"{above}{header}\r\n{{}}")


OAI = (
    '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>{}</ListRecords></OAI-PMH>'
)
DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4">
<identifier identifierType="DOI">10.1000/tN_</identifier>
<creators><creator><creatorName>Example, Ann</creatorName></creator></creators>
<titles><title titleType="Subtitle">Part one</title><title xml:lang="en">TITLE_</title></titles>
<publicationYear>2021</publicationYear><descriptions>
<description descriptionType="Methods">A longer note on how all the files were made and named.
</description>
<description descriptionType="Abstract">TEXT_</description></descriptions></resource>"""
RULE = "_" * 60
CITED = "pmid doi journal year authors volume issue pages"

# Each export, the id of its first record, and the fields that it has beside its text.
EXPORTS = {
    "Cochrane text": (
        each(
            "Record #N_ of 2\nID: CN-0N_\nAU: Example A\nAU: Sample B\nTI: TITLE_\n"
            "SO: Journal of Tests\nYR: 2021\nVL: 4\nNO: 2\nPG: 1‐9\nPM: PUBMED 70N_\n"
            "DOI: 10.1000/tN_\nAB: TEXT_\nUS: https://example.org\n\n\n"
        ),
        "CN-01",
        CITED,
    ),
    "Ovid text": (
        each(
            "<N_>\nUnique Identifier\n  70N_\nTitle\n  TITLE_\nSource\n"
            "  Journal of Tests. 4(2):1-9, 2021 Jun.\nRecord Owner\n  From MEDLINE, a database.\n"
            "Authors\n  Example A; Sample B.\nAbstract\n  TEXT_\nDigital Object Identifier\n"
            "  https://dx.doi.org/10.1000/tN_\nLink to the Ovid Full Text or citation:\n"
            "https://example.org/" + "x" * 80 + "\n\n",
            around="Database: Ovid MEDLINE(R)\nSearch Strategy:\n1  gout/ (9)\n\n{}",
        ),
        "701",
        CITED,
    ),
    "Ovid Medlars": (
        each(
            "<N_. >\nVN  - Ovid Technologies\nDB  - Ovid MEDLINE(R)\nUI  - 70N_\nTI  - TITLE_\n"
            "SO  - Journal of Tests. 4(2):1-9, 2021 Jun.\nAU  - Example A\nAB  - TEXT_\n\n"
        ),
        "701",
        "pmid journal year authors volume issue pages",
    ),
    "Embase text": (
        each(
            "RECORD N_\nTITLE\n  TITLE_\nAUTHOR NAMES\n  Example A.;  Sample B.\nSOURCE\n"
            "  Journal of Tests (2021) 4:2 (1-9). Date of Publication: 2021\nABSTRACT\n  TEXT_\n"
            "MEDLINE PMID\n  70N_\nDOI\n  10.1000/tN_\n\n"
        ),
        "701",
        CITED,
    ),
    "ProQuest text": (
        each(
            f"{RULE}\n\nDocument N_ of 2\n\nTITLE_\n\nAuthor: Example, A; Sample, B\n\n"
            "Abstract: TEXT_\n\nPublication title: Journal of Tests\n\nVolume: 4\n\nIssue: 2\n\n"
            "Pages: 1-9\n\nPublication year: 2021\n\nProQuest document ID: 90N_\n\n",
            around=f"{RULE}\n\nTable of contents\n\n1. Gout\n\n{{}}{RULE}\n\nContact ProQuest\n",
        ),
        "901",
        "journal year authors volume issue pages",
    ),
    "EndNote tagged": (
        each(
            "%0 Journal Article\n%A Example, A.\n%A Sample, B.\n%T TITLE_\n%J Journal of Tests\n"
            "%D 2021\n%V 4\n%N 2\n%P 1-9\n%R 10.1000/tN_\n%M 70N_\n%W NLM\n%X TEXT_\n"
        ),
        "701",
        CITED,
    ),
    "EndNote tagged, title first": (
        each("%T TITLE_\n%0 Journal Article\n%J Journal of Tests\n%X TEXT_\n\n"),
        "record-1",
        "journal",
    ),
    "RefWorks tagged": (
        each("RT Journal Article\nID N_\nA1 Example,A.\nT1 TITLE_\nYR 2021\nAB TEXT_\n\n"),
        "1",
        "year authors",
    ),
    "typed labels": (
        each("ID: xN_\nTitle: TITLE_\nYear: 2021\nAbstract: TEXT_\n\n"),
        "x1",
        "year",
    ),
    "ERIC": (
        each(
            "\nOWN - ERIC\nTI  - TITLE_\nAU  - Example, Ann\nOID - EJN_\nDP  - 2021\nAB  - TEXT_\n"
        ),
        "EJ1",
        "year authors",
    ),
    "EBSCO RIS": (
        each(
            "TY  - JOUR\nT1  - TITLE_\nAB  - TEXT_\nN1  - Accession Number: 15N_; Language: eng\n"
            "L3  - 10.1000/tN_\nER  - \n"
        ),
        "151",
        "doi",
    ),
    "RIS with its type late": (
        each("DB  - X\nPY  - 2021\nTI  - TITLE_\nTY  - JOUR\nAB  - TEXT_\nER  - \n\n"),
        "record-1",
        "year",
    ),
    "RIS with its id first": (
        each("Record N_\n\nID  - aN_\nTY  - JOUR\nTI  - TITLE_\nAB  - TEXT_\nER  - \n\n"),
        "a1",
        "",
    ),
    "RIS joined without a line end": (
        each("\ufeffTY  - JOUR\nTI  - TITLE_\nAB  - TEXT_\nER  - "),
        "record-1",
        "",
    ),
    "RIS with a tagged note": (
        each(
            "C1  - Database: Embase\n\n1  gout/ (9)\n\n"
            "N_. \nTY  - JOUR\nTI  - TITLE_\nN2  - TEXT_\nER  -\n\n"
        ),
        "record-1",
        "",
    ),
    "BibTeX without keys": (each("@misc{\ntitle={TITLE_},abstract={TEXT_}}\n"), "record-1", ""),
    "BibTeX with odd keys": (
        each(
            "@article{van Example2021,N_,,\n author = {Example, Ann and Sample, Bo},"
            " title={TITLE_}, abstract={TEXT_}, volume=4, number={2}, pages={1--9}}\n"
        ),
        "van Example2021,1",
        "authors volume issue pages",
    ),
    "Europe PMC BibTeX": (
        each("@article {PMID:70N_,\nTitle={TITLE_},Abstract={TEXT_}}\n"),
        "PMID:701",
        "pmid",
    ),
    "EndNote XML": (
        xml(
            '<record><rec-number>N_</rec-number><ref-type name="Journal Article">17</ref-type>'
            "<contributors><authors><author><style>Example, A.</style></author></authors>"
            '</contributors><titles><title><style face="normal">TITLE_</style></title>'
            "<secondary-title><style>Journal of Tests</style></secondary-title></titles>"
            "<pages>1-9</pages><volume>4</volume><number>2</number><dates><year>2021</year></dates>"
            "<accession-num>70N_</accession-num><abstract><style>TEXT_</style></abstract>"
            "<electronic-resource-num>10.1000/tN_</electronic-resource-num>"
            "<remote-database-provider>NLM</remote-database-provider></record>",
            "<xml><records>{}</records></xml>",
        ),
        "1",
        CITED,
    ),
    "OAI-PMH Dublin Core": (
        xml(
            "<record><header><identifier>oai:x:N_</identifier></header><metadata>"
            '<o:dc xmlns:o="urn:o" xmlns:dc="urn:dc"><dc:title>Un estudio de la gota</dc:title>'
            "<dc:title>TITLE_</dc:title><dc:creator>Example, Ann</dc:creator>"
            "<dc:description>Thesis</dc:description><dc:description>TEXT_</dc:description>"
            "<dc:description>Se dio el tratamiento a los pacientes de la ciudad, y las crisis que"
            " tenían bajaron.</dc:description><dc:date>2023-01-05</dc:date><dc:date>2021</dc:date>"
            "<dc:source>Journal of Tests; Vol. 4 No. 2 (2021); 1-9</dc:source>"
            "<dc:identifier>https://doi.org/10.1000/tN_</dc:identifier></o:dc></metadata></record>"
            '<record><header status="deleted"><identifier>gone</identifier></header></record>',
            OAI,
        ),
        "oai:x:1",
        "doi journal year authors volume issue pages",
    ),
    "DataCite XML": (xml(DATACITE, "<resources>{}</resources>"), "10.1000/t1", "doi year authors"),
    "DataCite over OAI-PMH": (
        xml(
            "<record><header><identifier>oN_</identifier></header><metadata><oai_datacite>"
            f"<schemaVersion>4</schemaVersion><payload>{DATACITE}</payload></oai_datacite>"
            "</metadata></record>",
            OAI,
        ),
        "o1",
        "doi year authors",
    ),
    "DSpace over OAI-PMH": (
        xml(
            '<record><header><identifier>oN_</identifier></header><metadata><dim xmlns="urn:dim">'
            '<field mdschema="dc" element="title">TITLE_</field>'
            '<field mdschema="dc" element="description" qualifier="abstract">TEXT_</field>'
            '<field mdschema="dc" element="date" qualifier="issued">2021</field>'
            "</dim></metadata></record>",
            OAI,
        ),
        "o1",
        "year",
    ),
    "MODS": (
        xml(
            "<mods><titleInfo><title>TITLE_</title></titleInfo><abstract>TEXT_</abstract>"
            '<identifier type="doi">10.1000/tN_</identifier></mods>',
            "<modsCollection>{}</modsCollection>",
        ),
        "10.1000/t1",
        "doi",
    ),
    "a feed": (
        xml(
            "<item><title>TITLE_</title><description>TEXT_</description></item>",
            "<rss><channel><title>News</title><description>All</description>{}</channel></rss>",
        ),
        "record-1",
        "",
    ),
    "Crossref": (
        as_json(
            {
                "reference": [{"key": "r", "article-title": "A cited article"}],
                "DOI": "10.1000/tN_",
                "title": ["TITLE_"],
                "abstract": "<jats:title>Abstract</jats:title><jats:p>TEXT_</jats:p>",
                "container-title": [JOURNAL],
                "issued": {"date-parts": [[2021, 6]]},
                "author": [{"given": "Ann", "family": "Example"}],
                "volume": "4",
                "issue": "2",
                "page": "1-9",
            },
            '{"status": "ok", "message": {"facets": {}, "items": [{}], "query": {"n": 0}}}'.replace(
                '"facets": {}', '"facets": { }'
            ),
        ),
        "10.1000/t1",
        "doi journal year authors volume issue pages",
    ),
    "CSL-JSON": (
        as_json(
            {"id": "kN_", "title": "TITLE_", "abstract": "TEXT_", "container-title": JOURNAL}
            | {"issued": {"date-parts": [["2021"]]}, "note": "PMID: 70N_\nPMCID: PMC1"}
        ),
        "k1",
        "pmid journal year",
    ),
    "DataCite JSON": (
        as_json(
            {
                "id": "10.1000/tN_",
                "attributes": {
                    "doi": "10.1000/tN_",
                    "titles": [{"title": "TITLE_", "titleType": None}],
                    "descriptions": [
                        {"description": "Version 2", "descriptionType": "Other"},
                        {"description": "TEXT_", "descriptionType": "Abstract"},
                    ],
                    "publicationYear": 2021,
                    "creators": [{"name": "Example, Ann"}],
                },
            },
            '{"data": [{}], "meta": {"total": 2}}',
        ),
        "10.1000/t1",
        "doi year authors",
    ),
    "OpenAlex JSON": (
        "\n".join(
            json.dumps(
                {
                    "id": f"W{n}",
                    "display_name": title,
                    "publication_year": 2021,
                    "ids": {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/70{n}"},
                    "primary_location": {"source": {"display_name": JOURNAL}},
                    "authorships": [{"author": {"display_name": "Ann Example"}}],
                    "abstract_inverted_index": {
                        word: [at for at, other in enumerate(text.split()) if other == word]
                        for word in sorted(text.split())
                    },
                }
            )
            for n, (title, text) in enumerate(TEXTS, 1)
        ),
        "W1",
        "pmid journal year authors",
    ),
    "Europe PMC JSON": (
        as_json(
            {"id": "70N_", "source": "MED", "title": "TITLE_", "abstractText": "TEXT_"}
            | {"pubYear": "2021", "authorString": "Example A, Sample B.", "pageInfo": "1-9"}
            | {"journalInfo": {"volume": "4", "issue": "2", "journal": {"title": JOURNAL}}},
            '{"hitCount": 2, "request": {"title": "x"}, "resultList": {"result": [{}]}}',
        ),
        "701",
        "pmid journal year authors volume issue pages",
    ),
    "bioRxiv": (
        as_json(
            {"doi": "10.1000/tN_", "title": "TITLE_", "abstract": "TEXT_", "date": "2021-02-03"}
            | {
                "server": "medRxiv",
                "published": "10.1000/2024.1",
                "authors": "Example, A.; Sample, B.",
            },
            '{"messages": [{"status": "ok"}], "collection": [{}]}',
        ),
        "10.1000/t1",
        "doi year authors",
    ),
    "DSpace's API": (
        as_json(
            {
                "uuid": "uN_",
                "metadata": {
                    "dc.title": [{"value": "TITLE_", "language": "en"}],
                    "dc.description.abstract": [{"value": "TEXT_"}],
                    "dc.date.issued": [{"value": "2021-05"}],
                },
            },
            '{"_embedded": {"items": [{}]}}',
        ),
        "u1",
        "year",
    ),
    "ClinicalTrials.gov JSON": (
        as_json(
            {
                "protocolSection": {
                    "identificationModule": {"nctId": "NCT0N_", "briefTitle": "TITLE_"},
                    "descriptionModule": {"briefSummary": "TEXT_"},
                    "statusModule": {"startDateStruct": {"date": "2021-03"}},
                }
            },
            '{"studies": [{}], "nextPageToken": "x"}',
        ),
        "NCT01",
        "year",
    ),
    "RePORTER's API": (
        as_json(
            {
                "appl_id": "9N_",
                "project_title": "TITLE_",
                "abstract_text": "TEXT_",
                "fiscal_year": 2021,
            },
            '{"meta": {"total": 2}, "results": [{}]}',
        ),
        "91",
        "year",
    ),
    "360Giving JSON": (
        as_json(
            {"id": "360G-N_", "title": "TITLE_", "description": "TEXT_", "awardDate": "2021-01-01"},
            '{"title": "Our grants", "description": "All of them", "grants": [{}]}',
        ),
        "360G-1",
        "year",
    ),
    "an unknown wrapper": (
        as_json({"title": "TITLE_", "summary": "TEXT_"}, '{"title": "My search", "found": [{}]}'),
        "record-1",
        "",
    ),
    "records by id": (
        each('"kN_": {"title": "TITLE_", "abstract": "TEXT_"}', ",", "{{}}"),
        "record-1",
        "",
    ),
    "pages of an API": (
        as_json(
            {"results": [{"_source": {"title": "TITLE_", "abstract": "TEXT_"}}]},
            '{}\n{"results": []}',
            "\n",
        ),
        "record-1",
        "",
    ),
    "pandas' columns": (
        json.dumps(
            {
                k: dict(enumerate(c))
                for k, c in zip(("title", "abstract"), zip(*TEXTS, strict=True), strict=True)
            }
        ),
        "record-1",
        "",
    ),
    "Embase by row": (
        each(
            '"TITLE","TITLE_"\n"AUTHOR NAMES","Example A.","Sample B."\n'
            '"SOURCE","Journal of Tests (2021) 4:2 (1-9). Date of Publication: 2021"\n'
            '"ABSTRACT","TEXT_"\n"DOI","10.1000/tN_"\n"MEDLINE PMID","70N_"\n\n',
            around='"SEARCH QUERY","gout"\n"-------"\n\n{}',
        ),
        "701",
        CITED,
    ),
    "Ovid's table": (
        table(
            {"ORN": "N_", "DB": "Embase", "UI": "60N_", "TI": "TITLE_", "AB": "TEXT_"}
            | {"SO": "Journal of Tests. 4 (2) (pp 1-9), 2021. Date of Publication: 2021."}
            | {"MH": "Alzheimer disease\n\n*gout/dt [Drug Therapy]"},
            "Copyright\r\n",
        ),
        "601",
        "journal year volume issue pages",
    ),
    "Cochrane's table": (
        table({"CENTRAL ID": "CN-N_", "Title": "TITLE_", "Source": JOURNAL, "Abstract": "TEXT_"}),
        "CN-1",
        "journal",
    ),
    "RefWorks' table": (
        table(
            {
                "Reference Id": "N_",
                "Title Primary": "TITLE_",
                "Periodical Full": JOURNAL,
                "Abstract": "TEXT_",
            }
        ),
        "1",
        "journal",
    ),
    "Dimensions": (
        table(
            {"Publication ID": "pub.N_", "Title": "TITLE_", "Abstract": "TEXT_", "PubYear": "2021"}
            | {"Source title/Anthology title": JOURNAL},
            '"About the data: by title, abstract"\r\n',
        ),
        "pub.1",
        "journal year",
    ),
    "OpenAlex's table": (
        table(
            {"id": "WN_", "display_name": "TITLE_", "abstract": "TEXT_"}
            | {"ids.pmid": "https://pubmed.ncbi.nlm.nih.gov/70N_"}
            | {"primary_location.source.display_name": JOURNAL}
        ),
        "W1",
        "pmid journal",
    ),
    "Europe PMC's table": (
        table({"SOURCE": "MED", "EXTERNAL_ID": "70N_", "TITLE": "TITLE_", "ABSTRACT": "TEXT_"}),
        "701",
        "pmid",
    ),
    "DSpace's table": (
        table(
            {"id": "uN_", "dc.title[es]": "", "dc.title[en_US]": "TITLE_", "dc.title[]": ""}
            | {"dc.description.abstract[es]": "Se dio el tratamiento a los pacientes."}
            | {"dc.description.abstract[en]": "TEXT_", "dc.date.issued": "2021-06"}
            | {"dc.contributor.author": "Example, Ann||Sample, Bo"}
        ),
        "u1",
        "year authors",
    ),
    "ClinicalTrials.gov's table": (
        table(
            {
                "NCT Number": "NCT0N_",
                "Study Title": "TITLE_",
                "Brief Summary": "TEXT_",
                "Outcomes": "a; b; c; d; e; f",
            }
        ),
        "NCT01",
        "",
    ),
    "RePORTER's table": (
        table(
            {
                "Application ID": "9N_",
                "Project Title": "TITLE_",
                "Project Abstract": "TEXT_",
                "Fiscal Year": "2021",
            }
        ),
        "91",
        "year",
    ),
    "360Giving's table": (
        table(
            {
                "Identifier": "360G-N_",
                "Title": "TITLE_",
                "Description": "TEXT_",
                "Amount Awarded": "5",
                "Award Date": "1/2/2021",
            }
        ),
        "360G-1",
        "year",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("windows", [False, True])
def test_every_source(parse, name, windows):
    text, first_id, has = EXPORTS[name]
    if windows:
        text = "\ufeff" + text.replace("\r\n", "\n").replace("\n", "\r\n")
    articles = parse(text)
    assert [(article.title, article.abstract) for article in articles] == TEXTS
    first, cited = articles[0], citation_of(articles[0])
    assert (first.id, first.headings) == (first_id, ())
    found = {
        "pmid": first.pmid == "701",
        "doi": first.doi == "10.1000/t1",
        "journal": first.journal == JOURNAL,
        "year": first.year == 2021,
        "authors": "".join(cited.authors[:1]).replace(" ", "").startswith("Example,A"),
        "volume": cited.volume == "4",
        "issue": cited.issue == "2",
        "pages": cited.pages == "1-9",
    }
    assert [field for field, is_right in found.items() if is_right] == has.split()


def test_tables_without_abstracts(parse):
    old = {"Title": "TITLE_", "Description": "Example A.", "Details": "J Test. 2019 Jul;4(2):1-9."}
    first, _ = parse(table(old | {"EntrezUID": "70N_"}))
    assert (first.pmid, first.abstract, first.journal, first.year) == ("701", "", "J Test", 2019)
    first, _ = parse(table({"Item Title": "TITLE_", "Item DOI": "10.1000/tN_"}))
    assert (first.title, first.doi) == (TEXTS[0][0], "10.1000/t1")


def test_deleted_records_are_counted(parse, caplog):
    parse(EXPORTS["OAI-PMH Dublin Core"][0])
    assert "2 deleted records left out" in caplog.text


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Gout", "references": [{"title": "Acne", "abstract": "Spots."}]},
        {"title": "Gout", "abstract": "", "documents": [{"title": "A supplement"}]},
        {"title": "Gout", "authors": [{"title": "Dr"}], "journal": {"title": JOURNAL}},
        {"message": {"DOI": "10.1000/a", "title": ["Gout"], "reference": [{"title": "Acne"}]}},
        {"title": {"es": "Gota", "en": "Gout"}},
    ],
)
def test_a_record_is_not_mistaken_for_a_wrapper(parse, record):
    assert [article.title for article in parse(json.dumps(record))] == ["Gout"]


def test_wrapped_lists_of_any_length_are_streamed(saved):
    from meshmark import read

    records = json.dumps([{"title": "Gout", "abstract": "Pain. " * 50}] * 10_000)
    text = f'{{"n": 1, "message": {{"included": {records}, "excluded": [{{"title": "Acne"}}]}}}}'
    assert [a.title for a in read(saved(text))] == ["Gout"] * 10_000 + ["Acne"]
    cut = read(saved(text[:-5000]))
    assert next(cut).title == "Gout"
    with pytest.raises(InputError, match="cut short"):
        list(cut)


@pytest.mark.parametrize(
    "text",
    [
        '{"rows": [{"about": {"names": ["Gout", "x"], "aim": "One."}, "plan": "Two."}]}',
        "<all><row><about><names>Gout</names><names>x</names><aim>One.</aim></about>"
        "<plan>Two.</plan></row></all>",
        "about.names.0,plan,about.aim\nGout,Two.,One.\n",
    ],
)
def test_dotted_paths_and_joined_abstracts(parse, text):
    [article] = parse(text, columns={"title": "about.names.0", "abstract": ["about.aim", "plan"]})
    assert (article.title, article.abstract) == ("Gout", "One. Two.")
    with pytest.raises(InputError, match=r"'about\.aims'"):
        parse(text, columns={"title": "about.names.0", "abstract": "about.aims"})


SPANISH = "Se dio alopurinol a los pacientes de la ciudad, y las crisis que tenían bajaron mucho."


@pytest.mark.parametrize(
    "lines",
    [
        f"TI  - TITLE_\nAB  - RESUMEN {SPANISH}\nAB  - TEXT_\nAB  - 痛风患者接受了别嘌醇治疗",
        f"TI  - TITLE_\nAB  - TEXT_\nN2  - {SPANISH}",
        "TI  - Alopurinol para la gota\nTT  - TITLE_\nAB  - TEXT_",
        "TI  - Alopurinol: gota\nTT  - TITLE_\nAB  - TEXT_",
        "TI  - TITLE_\nTT  - Allopurinol bei Gicht\nAB  - TEXT_",
    ],
)
def test_the_english_text_is_chosen(parse, lines):
    articles = parse(each(f"TY  - JOUR\n{lines}\nER  - \n"))
    assert [(article.title, article.abstract) for article in articles] == TEXTS


GOUT = Heading("", "Gout", 1.0, True, ("drug therapy",)), Heading("", "Humans", 1.0, False)


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        (
            "DB  - Ovid MEDLINE(R)\nKW  - *Gout/dt [Drug Therapy]\nKW  - Humans\nKW  - 0 (Drugs)",
            GOUT,
        ),
        ("DP  - NLM\nKW  - Gout/*drug therapy\nHumans\nflares\nHIV/AIDS", GOUT),
        ("DP  - PubMed\nKW  - Gout\nKW  - flares", ()),
        ("DB  - Embase\nDB  - Medline\nKW  - *Gout/dt [Drug Therapy]\nKW  - Humans", ()),
        ("DB  - Scopus\nKW  - Humans", ()),
    ],
)
def test_only_medlines_keywords_are_mesh(parse, text, headings):
    assert parse(f"TY  - JOUR\nTI  - Gout\n{text}\nER  - \n")[0].headings == headings


@pytest.mark.parametrize(
    "text",
    [
        "<1>\nTitle\n  x\nMeSH Subject Headings\n  *Gout/dt [Drug Therapy]\n  Humans\n",
        'DB,UI,TI,SO,MH\nOvid MEDLINE(R),1,x,,"*Gout/dt [Drug Therapy]\n\nHumans"\n',
        '{"title": "x", "mesh": [{"descriptor_name": "Gout", "qualifier_name": "drug therapy",'
        ' "is_major_topic": true}, {"descriptor_name": "Humans", "is_major_topic": false}]}',
        '{"title": "x", "authorString": "", "meshHeadingList": {"meshHeading": [{"descriptorName":'
        ' "Gout", "meshQualifierList": {"meshQualifier": [{"qualifierName": "drug therapy",'
        ' "majorTopic_YN": "Y"}]}}, {"descriptorName": "Humans", "majorTopic_YN": "N"}]}}',
    ],
)
def test_other_sources_mesh(parse, text):
    assert parse(text)[0].headings == GOUT


def test_emtree_terms_and_verdicts_are_not_mesh(parse):
    assert parse("TI,MH\nGout,adult; controlled study; Japan\n")[0].headings == ()
    assert parse('{"title": "Gout", "labels": ["Include", "rct"]}')[0].headings == ()
    assert parse('{"title": "Gout", "labels": ["D006073"]}')[0].headings[0].ui == "D006073"
