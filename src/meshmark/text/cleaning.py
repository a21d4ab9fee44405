"""Removing what databases and publishers add to a title or abstract."""

import re

from meshmark.article import Article

_PLACEHOLDER = re.compile(
    r"\W*(?:"
    r"(?:no|without) (?:abstract|title|summary)(?: is)?(?: available| provided| found| present)?"
    r"(?: for this (?:article|item|record))?"
    r"|(?:abstract|title|summary)(?: is)? (?:not (?:available|provided|found)|unavailable|missing)"
    r"|this (?:article|paper|item) (?:has no|does not have an) abstract"
    r"|not (?:available|applicable)|unavailable|in process citation|untitled|abstract"
    r"|n/?a|nan|none|null"
    r")?\W*",
    re.IGNORECASE,
)
# A notice runs from its first sign to the end of the abstract. The word "copyright" alone is not
# one, since articles are written about copyright too, nor is a © that marks a product's name.
_NOTICE = re.compile(
    r"(?:Crown )?Copyright:? ?[©Ⓒⓒ]|(?<![\w)])(?<![\w,] )[©Ⓒⓒ]|[©Ⓒⓒ] ?(?:19|20)\d\d"
    r"|(?:Crown )?(?:Copyright|COPYRIGHT):? (?:\([Cc]\)|(?:19|20)\d\d|The Author)"
    r"|Copyright of .{3,200} is the property"
    r"|(?:^|(?<=[.)\]] )|(?<=\.))\([Cc]\) ?(?:(?:19|20)\d\d|The Author)"
    r"|\(Psyc(?:INFO|Info) Database Record"
    r"|This article is protected by copyright|All [Rr]ights [Rr]eserved"
    r"|Published by (?:Elsevier|Oxford|Wiley|John Wiley|Springer|BMJ|Wolters)"
    r"|\[ABSTRACT FROM AUTHOR\]"
)
_LONGEST_NOTICE = 700
# The pattern is slow, so it is tried only near one of these, within so many characters of the end.
_SIGNS = (
    (_LONGEST_NOTICE, ("©", "Ⓒ", "ⓒ", "opyright")),
    (200, ("(c)", "(C)", "(Psyc", "[ABS", "ublished by", "ights ", "COPYRIGHT")),
)
_LONGEST_PLACEHOLDER = 60
_SENTENCE_END = re.compile(r"[a-z]{3}\. |\bInc\. |\bLtd\. |B\.V\. |\n|$")
_MARKUP = re.compile(
    r"</?(?:i|b|u|em|strong|su[bp]|inf|p|br|h\d|span|italic|bold|jats:[\w-]+) ?/?>"
)


def clean(article: Article) -> Article:
    """Only what a model may read. Text is cut or blanked, so offsets hold for the original."""
    return Article(
        title=_without_placeholder(article.title),
        abstract=_without_placeholder(_without_notice(article.abstract)),
        journal=article.journal,
        year=article.year,
        keywords=article.keywords,
    )


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_placeholder(text: str) -> str:
    if "<" in text:
        text = _MARKUP.sub(_blank, text)
    short = text.strip()
    return "" if len(short) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(short) else text


def _without_notice(text: str) -> str:
    # Scopus has put the notice first, where it ends with its sentence.
    if text.startswith(("©", "Copyright ©")):
        end = _SENTENCE_END.search(text).end()  # type: ignore[union-attr]
        if end <= _LONGEST_NOTICE // 4:
            text = " " * end + text[end:]
    first = len(text)
    for reach, signs in _SIGNS:
        tail = text[-reach:]
        for sign in signs:
            if sign in tail:
                first = min(first, text.find(sign, -reach))
    notice = _NOTICE.search(text, max(0, first - 32)) if first < len(text) else None
    return text[: notice.start()] if notice else text
