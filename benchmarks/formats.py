"""Articles a second of processor time, reading and writing each format, as a Markdown table.

    python benchmarks/formats.py pubmed21n1298.xml.gz

The articles are the first with an abstract in a PubMed XML file. XML is read as NLM wrote it, with
authors and references. The other files are made from it, with a block of other fields in each
tagged record so that it is about as long as a real export's.
"""

import argparse
import io
import json
import logging
import re
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree

from meshmark import Heading, Indexed, read, write
from meshmark.formats import OUTPUTS

HEADINGS = [
    Heading(f"D{n:06}", f"Heading of Usual Length {n}", 0.5, n < 4, ("drug therapy",) * (n % 2))
    for n in range(13)
]
ADDRESS = "Department of Medicine, a University Hospital, in a City, in a Country."


def seconds(job, repeats=3):
    def once():
        start = time.process_time()
        job()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def output(articles, format, headings=HEADINGS):
    stream = io.BytesIO()
    write((Indexed(a, "ok", headings) for a in articles), stream, format, full=True)
    return stream.getvalue()


def inputs(articles):
    """For each kind of input, its content and the output format that keeps its records."""

    bare = [replace(article, record=None, headings=()) for article in articles]

    def made(format, headings=()):
        return output(articles if format == "xml" else bare, format, list(headings))

    def each(layout, clean=str):
        rows = ((a.pmid, clean(a.title), clean(a.abstract)) for a in articles)
        return "".join(layout.format(*row) for row in rows)

    def padded(format, headings=()):
        return made(format, headings).replace(
            b"\nTI  -", f"\nAD  - {ADDRESS}".encode() * 30 + b"\nTI  -"
        )

    def without_latex(text):
        return text.translate(dict.fromkeys(map(ord, "{}\\")))

    names = [heading.name for heading in HEADINGS]
    documents = [
        {"pmid": a.pmid, "title": a.title, "abstractText": a.abstract, "meshMajor": names}
        for a in articles
    ]
    jats = (
        '<article><front><article-meta><article-id pub-id-type="pmid">{}</article-id><title-group>'
        "<article-title>{}</article-title></title-group><abstract><p>{}</p></abstract>"
        "</article-meta></front></article>"
    )
    bibtex = "@article{{k{},\ntitle = {{{}}},\nabstract = {{{}}},\nyear = {{2020}}}}\n"
    abstracts = "1. J Test. 2020;1:2.\n\n{1}\n\nStudy Group.\n\n{2}\n\nPMID: {0}\n\n\n"
    wos = "PT J\n" + f"C1 {ADDRESS}\n" * 30 + "PM {}\nTI {}\nAB {}\nER\n\n"
    return {
        "PubMed XML": (made("xml"), "xml"),
        "JSON Lines": (made("jsonl"), "jsonl"),
        "BioASQ JSON": (json.dumps({"articles": documents}).encode(), "bioasq"),
        "MEDLINE text": (re.sub(rb"\nGN  - .*", b"", padded("medline", HEADINGS)), "medline"),
        "RIS": (padded("ris"), "ris"),
        "CSV": (made("csv"), "csv"),
        "TSV": (made("tsv"), "tsv"),
        "Excel": (made("xlsx"), "xlsx"),
        "Abstract (text)": (each(abstracts).encode(), None),
        "Web of Science text": (each(wos).encode(), None),
        "BibTeX": (each(bibtex, without_latex).encode(), None),
        "JATS, without the body": (
            f"<pmc-articleset>{each(jats, escape)}</pmc-articleset>".encode(),
            None,
        ),
    }


def other_sources(articles):
    """For each source that is only read, an export of the articles with ten authors each."""
    people = [{"given": "Given", "family": f"Family{n}", "affiliation": ADDRESS} for n in range(10)]
    names = [f"{person['family']}, G." for person in people]

    def each(layout, clean=str):
        return "".join(layout.format(a.pmid, clean(a.title), clean(a.abstract)) for a in articles)

    def repeated(layout):
        return "".join(layout.format(name) for name in names)

    def inverted(text):
        index = {}
        for position, word in enumerate(text.split()):
            index.setdefault(word, []).append(position)
        return index

    def wrapped(outer, record):
        return json.dumps(outer([record(article) for article in articles]))

    def quoted(text):
        return text.replace('"', '""')

    dublin_core = (
        "<record><header><identifier>oai:{}</identifier></header><metadata><dc><title>{}</title>"
        f"{repeated('<creator>{}</creator>')}<description>Thesis</description>"
        "<description>{}</description><date>2020</date></dc></metadata></record>"
    )
    datacite = (
        '<resource><identifier identifierType="DOI">10.1000/{}</identifier><creators>'
        f"{repeated('<creator><creatorName>{}</creatorName></creator>')}</creators>"
        "<titles><title>{}</title></titles><publicationYear>2020</publicationYear><descriptions>"
        '<description descriptionType="Abstract">{}</description></descriptions></resource>'
    )
    endnote = (
        "<record><rec-number>{}</rec-number><contributors><authors>"
        f"{repeated('<author><style>{}</style></author>')}</authors></contributors><titles><title>"
        "<style>{}</style></title></titles><abstract><style>{}</style></abstract></record>"
    )
    listed = "; ".join(names)
    return {
        "Ovid text": each(
            f"<1>\nUnique Identifier\n  {{}}\nTitle\n  {{}}\nAuthors\n  {listed}\n"
            "Source\n  J Test. 1(2):3-4, 2020.\nAbstract\n  {}\n\n"
        ),
        "Cochrane text": each(
            f"Record #1 of 9\nID: CN-{{}}\n{repeated('AU: {}' + chr(10))}TI: {{}}\nAB: {{}}\n\n"
        ),
        "ProQuest text": each(
            f"{'_' * 60}\n\nProQuest document ID: {{}}\n\nAuthor: {listed}\n\n"
            "Title: {}\n\nAbstract: {}\n\n"
        ),
        "EndNote tagged text": each(
            f"%0 Journal Article\n%M {{}}\n{repeated('%A {}' + chr(10))}%T {{}}\n%X {{}}\n\n"
        ),
        "Embase CSV, a field a row": each(
            f'"MEDLINE PMID","{{}}"\n"TITLE","{{}}"\n"AUTHOR NAMES","{listed}"\n'
            '"ABSTRACT","{}"\n\n',
            quoted,
        ),
        "A list of titles": "title\n" + each("{1} x\n"),
        "EndNote XML": f"<xml><records>{each(endnote, escape)}</records></xml>",
        "OAI-PMH Dublin Core": f"<OAI-PMH>{each(dublin_core, escape)}</OAI-PMH>",
        "DataCite XML": f"<resources>{each(datacite, escape)}</resources>",
        "DataCite JSON": wrapped(
            lambda records: {"data": records},
            lambda a: {
                "attributes": {
                    "titles": [{"title": a.title}],
                    "creators": people,
                    "descriptions": [{"description": a.abstract, "descriptionType": "Abstract"}],
                }
            },
        ),
        "Crossref": wrapped(
            lambda records: {"message": {"items": records}},
            lambda a: {
                "DOI": f"10.1000/{a.pmid}",
                "title": [a.title],
                "author": people,
                "abstract": f"<jats:p>{escape(a.abstract)}</jats:p>",
                "issued": {"date-parts": [[2020]]},
            },
        ),
        "OpenAlex": wrapped(
            lambda records: {"results": records},
            lambda a: {
                "display_name": a.title,
                "authorships": people,
                "abstract_inverted_index": inverted(a.abstract),
            },
        ),
        "Europe PMC": wrapped(
            lambda records: {"resultList": {"result": records}},
            lambda a: {
                "pmid": a.pmid,
                "title": a.title,
                "authorString": listed,
                "authorList": {"author": people},
                "abstractText": a.abstract,
            },
        ),
        "ClinicalTrials.gov JSON": wrapped(
            lambda records: {"studies": records},
            lambda a: {
                "protocolSection": {
                    "identificationModule": {"nctId": a.pmid, "briefTitle": a.title},
                    "descriptionModule": {"briefSummary": a.abstract},
                    "contactsLocationsModule": {"locations": people},
                }
            },
        ),
    }


def bare_lxml(path):
    for _, element in etree.iterparse(path, tag="PubmedArticle"):
        element.clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pubmed_xml", type=Path)
    parser.add_argument("--articles", type=int, default=5000)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    articles = list(
        islice((a for a in read(arguments.pubmed_xml) if a.abstract), arguments.articles)
    )

    def rate(job):
        return f"{round(len(articles) / seconds(job), -2):,.0f}"

    print("| Format | Read, articles/s | Written, articles/s |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for name, (content, format) in inputs(articles).items():
            path.write_bytes(content)
            found = list(read(path))
            assert len(found) == len(articles), name
            needed = bool(format) and OUTPUTS[format].needs_records
            reading = rate(lambda keep=needed: sum(1 for _ in read(path, keep_records=keep)))
            writing = rate(lambda a=found, f=format: output(a, f)) if format else ""
            print(f"| {name} | {reading} | {writing} |", flush=True)
            if format == "xml":
                plain = rate(lambda: sum(1 for _ in read(path, keep_records=False)))
                print(f"| PubMed XML, for JSON Lines or a table | {plain} | |")
                print(f"| A bare lxml pass over it | {rate(lambda: bare_lxml(path))} | |")
        for name, text in other_sources(articles).items():
            path.write_text(text, "utf-8")
            assert sum(bool(article.title) for article in read(path)) > 0.99 * len(articles), name
            print(f"| {name} | {rate(lambda: sum(1 for _ in read(path)))} | |", flush=True)
        path.unlink()
        for number, article in enumerate(articles):
            Path(folder, f"{number}.txt").write_text(
                f"{article.title}\n{article.abstract}", "utf-8"
            )
        print(f"| Plain text, a file each | {rate(lambda: sum(1 for _ in read(folder)))} | |")
    print(f"| Readable table | | {rate(lambda: output(articles, 'table'))} |")


if __name__ == "__main__":
    main()
