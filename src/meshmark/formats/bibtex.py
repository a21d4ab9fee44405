"""BibTeX, with its LaTeX turned into plain text."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from bibtexparser.model import DuplicateFieldKeyBlock, Entry, ParsingFailedBlock, String
from bibtexparser.splitter import Splitter
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from meshmark.article import Article, year_in
from meshmark.formats import fields, sources
from meshmark.formats.citation import Citation
from meshmark.formats.input import InputFile
from meshmark.formats.mapping import field_map

# Both libraries log what we report ourselves.
for _name in "bibtexparser", "pylatexenc":
    logging.getLogger(_name).addHandler(logging.NullHandler())

_BOUNDARY = re.compile(r"\n(?=[ \t]*@\w+[ \t]*\{)")
# Exporters leave the key out, or put commas and spaces into it. It ends where a field starts.
_KEY = re.compile(
    r"([ \t]*@(?!(?i:string|comment|preamble)\b)\w+[ \t]*\{)"
    r"([^={}]{0,500}?)(?<![^\s,{])(?=[\w-]+\s*=)"
)
_LABELLED_PMID = re.compile(r"(?i:\bPMID\}?|pubmed_id)[:_ ]*(\d+)\b")
_UNREADABLE_LATEX = RecursionError, LookupError, TypeError, ValueError, AttributeError
_PIECE = re.compile(r'\\.|[{}"#]', re.S)
_LATEX = re.compile(r"\\[^%&_#$]|\$[^$]{0,40}[_^][^$]{0,40}\$")
_to_text = LatexNodes2Text().latex_to_text
# Zotero writes < as {\textless}, one of many symbols that the decoder would drop.
_SYMBOL = re.compile(r"\\text[a-zA-Z]+")
_SYMBOLS = {v: chr(k) for k, v in get_builtin_uni2latex_dict().items() if chr(k) not in "\\~{}$"}
_SYMBOLS |= {r"\textless": "<", r"\textgreater": ">", r"\textbar": "|"}


class Record(NamedTuple):
    kind: str
    values: dict[str, str]  # as they are written
    macros: dict[str, str]

    def first(self, *keys: str) -> str:
        for key in keys:
            if key in self.values:
                return _value(self.values[key], self.macros)
        return ""

    def citation(self) -> Citation:
        found = field_map(("type", *self.values), (), sources.BIBTEX)
        values = {"type": self.kind, "url": re.sub(r"[\\{}]", "", self.first("url"))}
        for key in map(str, found.keys(found.places) - {*values, "title", "abstract"}):
            try:
                values[key] = _plain(self.first(key))
            except _UNREADABLE_LATEX:
                values[key] = fields.squeeze(self.first(key))
        if ";" not in values.get("keywords", ";"):
            values["keywords"] = values["keywords"].replace(",", ";")
        if "author" in values:
            values["author"] = values["author"].replace(" and ", ";") + ";"
        return found.citation(values)


def read(file: InputFile) -> Iterator[Article]:
    macros: dict[str, str] = {}
    # An entry at a time, so that memory stays flat and entries may share a key.
    for line, text in file.blocks(_BOUNDARY):
        if key := _KEY.match(text):
            text = f"{key[1]}key,{text[key.end() :]}"
        for block in Splitter(text).split().blocks:
            if isinstance(block, DuplicateFieldKeyBlock) and block.ignore_error_block:
                block = block.ignore_error_block
            if isinstance(block, ParsingFailedBlock):
                raise file.error("a BibTeX entry is cut short or its braces do not match", line)
            if isinstance(block, String):
                macros[block.key.lower()] = _value(block.value, macros)[:1000]
            elif isinstance(block, Entry):
                values = {field.key.lower(): field.value for field in reversed(block.fields)}
                record = Record(block.entry_type, values, macros)
                try:
                    article = _article(key[2].strip(", \t\n") if key else block.key, record)
                except _UNREADABLE_LATEX:
                    raise file.error("an entry's LaTeX cannot be read", line) from None
                article.record, key = record if file.options.keep_records else None, None
                yield article


def _article(key: str, record: Record) -> Article:
    first = record.first
    in_pubmed = first("eprinttype").lower() in ("pubmed", "pmid")
    labelled = _LABELLED_PMID.search(f"{key} {first('note')}")
    pmid = first("pmid", "pubmed_id", "pubmed-id", "eprint" if in_pubmed else "")
    return Article(
        id=key,
        pmid=fields.pmid(pmid or (labelled[1] if labelled else "")),
        doi=fields.doi(re.sub(r"[\\{}]", "", first("doi"))),
        title=_plain(first("title")),
        abstract=_plain(first("abstract")),
        journal=_plain(first("journal", "journaltitle", "booktitle")),
        year=year_in(first("year", "date")),
    )


def _value(raw: str, macros: dict[str, str]) -> str:
    """Join the pieces of `"quoted" # macro # {braced}`."""
    if "#" not in raw and raw.startswith(("{", '"')):
        return raw.rstrip()[1:-1]
    cuts, depth, quoted = [-1], 0, False
    for mark in _PIECE.finditer(raw):
        depth += (mark[0] == "{") - (mark[0] == "}")
        quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not quoted:
            cuts.append(mark.start())
    pieces = (raw[a + 1 : b].strip() for a, b in zip(cuts, [*cuts[1:], len(raw)], strict=True))
    return "".join(
        p[1:-1] if p.startswith(("{", '"')) else macros.get(p.lower(), p) for p in pieces
    )


def _plain(text: str) -> str:
    if "\\" not in text and "$" not in text:
        return fields.squeeze(text.replace("{", "").replace("}", ""))
    text = _SYMBOL.sub(lambda found: _SYMBOLS.get(found[0], found[0]), text)
    # Exports write % & ~ and $ as they are, and LaTeX would drop them or the rest of the line.
    if _LATEX.search(text):
        literal = "%&#" if text.replace(r"\$", "").count("$") % 2 == 0 else "%&#$"
        return fields.squeeze(_to_text(re.sub(rf"(?<!\\)([{literal}])", r"\\\1", text)))
    return fields.squeeze(re.sub(r"\\([%&_#$])", r"\1", text).replace("{", "").replace("}", ""))
