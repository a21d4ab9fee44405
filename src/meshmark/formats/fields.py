"""Values that many formats write in the same ways."""

import html
import re

# Angle brackets are part of some DOIs. Punctuation after one is the sentence's.
_DOI = re.compile(r"10\.\d{4,9}/\S*[^\s.,;\"']")
_PMID = re.compile(
    r"(?:(?:pmid|pubmed|medline)\W*|\S*?(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed|/pmid)[/:])?"
    r"([1-9][0-9]{0,8})(?:\.0+|/| ?\[.*\]|\s+PMCID:.*)?",
    re.I | re.S,
)
_GROUPED = re.compile(r"\d{1,3}(?:[,.'\s]\d{3})+")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SECTION_LABEL = re.compile(r"<(?:jats:title|title|h\d)>\s*([^<]*?)[:.\s]*</[\w:]+>")
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:p|sec|br|div|li|ul|ol|list|list-item)\b[^<>]*>")
_INLINE_TAG = re.compile(
    r"</?(?:(?:jats|mml|ns\d):[\w-]+|i|b|u|a|em|strong|su[bp]|scp?|span|italic|bold)"
    r"(?: [\w:-]+=[^<>]*)? ?/?>"
)


def printable(text: str) -> str:
    """On one line, without characters that XML forbids or that a terminal would obey."""
    return text if text.isprintable() else squeeze(_CONTROLS.sub(" ", text))


def squeeze(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join(text.split())


def doi(text: str) -> str:
    """The DOI in a text or a link, or nothing."""
    return found[0] if (found := _DOI.search(text)) else ""


def pmid(text: str) -> str:
    """The PMID that `text` is, also as a link or as spreadsheets write it, or nothing."""
    if text.isdecimal() and text.isascii() and len(text) < 10 and text[0] != "0":
        return text
    return found[1] if (found := _PMID.fullmatch(ungrouped(text.strip()))) else ""


def ungrouped(text: str) -> str:
    """A number without the separators of thousands that a spreadsheet gave it."""
    if text.isdigit() or not _GROUPED.fullmatch(text):
        return text
    return re.sub(r"\D", "", text)


def without_markup(text: str) -> str:
    """Plain text for HTML or JATS, with section labels as MEDLINE prints them."""
    if "<" not in text and "&" not in text:
        return text
    text = _SECTION_LABEL.sub(lambda m: " " if m[1].lower() == "abstract" else f" {m[1]}: ", text)
    return squeeze(html.unescape(_INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text))))
