"""Web of Science's plain text (.txt, .ciw). Its tab-delimited and Excel files are tables."""

from collections.abc import Iterator
from typing import NamedTuple

from meshmark.article import Article, year_in
from meshmark.formats import fields, sources, tagged
from meshmark.formats.citation import Citation
from meshmark.formats.input import InputFile
from meshmark.formats.mapping import field_map

FIRST = r"PT [A-Z]{1,2}[ \t]*\n"
_TAG = r"[A-Z][A-Z0-9](?!\S)"
_parse = tagged.parser("TI AB SO PY DI PM UT", " ", _TAG)
_parse_citation = tagged.parser("VL IS BP EP AR DE ID SN LA PU DT", " ", _TAG, lists="AF AU")


class Record(NamedTuple):
    text: str

    def citation(self) -> Citation:
        found = _parse_citation(self.text)
        return field_map(tuple(found), (), sources.WEB_OF_SCIENCE).citation(found)


def read(file: InputFile) -> Iterator[Article]:
    for record, _ in tagged.records(file, FIRST, r"ER(?=[ \t]*\n)", _TAG, "(?:TI|AB) "):
        found = _parse(record)
        yield Article(
            id=found.first("UT"),
            pmid=fields.pmid(found.first("PM") or found.first("UT").partition("MEDLINE:")[2]),
            doi=fields.doi(found.first("DI")),
            title=found.first("TI"),
            abstract=found.first("AB"),
            journal=found.first("SO"),
            year=year_in(found.first("PY")),
            record=Record(record) if file.options.keep_records else None,
        )
