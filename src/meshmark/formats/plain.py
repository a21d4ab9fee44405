"""Plain text: one article, or a list of titles. Text that looks like neither is refused."""

import re
from collections.abc import Iterator
from itertools import pairwise

from meshmark.article import Article
from meshmark.formats.input import HEAD, InputFile, NotArticles, log
from meshmark.formats.labelled import SECTIONS

STANDARD_INPUT = "standard input"

_LONGEST_TITLE = 400  # characters
_SHORTEST_ABSTRACT = 80
_BULLET = re.compile(r"(?:\d{1,6}[.)]|[-*•])\s+")
_SECTION = re.compile(
    rf"(?:\d[\d.]*\s+)?(?:{SECTIONS}|(?i:abstract|summary|references))[^:.]{{0,30}}(?::|$)"
)
# Abstracts report what was done, and titles seldom do.
_PROSE = re.compile(
    r"\b(?:[Ww]e|[Oo]ur|was|were|had|This (?:study|paper|article|review)|These)\b"
    r"|[a-z]{3}\. [A-Z][a-z]+ [a-z]+ "
)
_OPEN_END = re.compile(r"(?:[,;:-]|\b(?:of|and|in|to|with|for|the|a|an|on|by|from|or))$")
_REFERENCE = re.compile(
    r"\b(?:19|20)\d\d[^;\n]{0,10};\s?\d+.{0,12}:\s?\w|[A-Z]\.,? \((?:19|20)\d\d\w?\)"
)
_ONCE_AN_ARTICLE = re.compile(
    r"(?im)^(abstract|pmid|doi|authors?|background|conclusions?)(?=:|[ \t]*$)"
)
_AS_ONE = "if it is one article, give it with --text"


def read(file: InputFile) -> Iterator[Article]:
    lines = [line for line in map(str.strip, file.start.split("\n")) if line][:1000]
    if looks := _many_records(lines):
        advice = "save the records as RIS, or as CSV with the columns title and abstract"
        raise NotArticles(file.name, f"this looks like {looks}; {advice}; {_AS_ONE}")
    if _are_titles(file, lines):
        yield from _titles(file)
        return
    if len(file.head) == HEAD:
        problem = f"not a known format, and too long for one abstract (over {HEAD >> 20} MB)"
        raise NotArticles(file.name, problem)
    name = "" if file.name == STANDARD_INPUT else file.path.stem
    yield Article.from_text("".join(file.chunks()), name.encode(errors="replace").decode())


def _many_records(lines: list[str]) -> str:
    """Say what the text looks like if that is several articles, and otherwise nothing."""
    if len(lines) < 3 and len(lines[-1]) > _LONGEST_TITLE:
        return ""
    cited = sum(bool(_REFERENCE.search(line[:1000])) for line in lines)
    if cited > 1 and 3 * cited >= len(lines) and not any(map(_SECTION.match, lines)):
        return "a list of references"
    labels = [label.lower() for label in _ONCE_AN_ARTICLE.findall("\n".join(lines))]
    # A full text has a background and a conclusion in its abstract, and again in its body.
    for label in dict.fromkeys(labels):
        if labels.count(label) > (2 if label.startswith(("back", "conc")) else 1):
            return f"several articles, since {labels.count(label)} lines start with {label!r}"
    if any(_SECTION.fullmatch(line) for line in lines):
        return ""  # the headings of a full text look like titles
    starts = [
        title
        for before, (title, text) in zip([".", *lines], pairwise(lines), strict=False)
        if before.endswith((".", ")")) and _is_title(title) and not _SECTION.match(title)
        and len(text) > max(_SHORTEST_ABSTRACT, 1.5 * len(title)) and not text[0].islower()
        and (not title.endswith(".") or len(text) > _LONGEST_TITLE)
    ]  # fmt: skip
    if len(starts) > 1:
        return f"{len(starts)} titles, each with its abstract"
    long = sum(len(line) > 1.5 * _LONGEST_TITLE and not _SECTION.match(line) for line in lines)
    if long > 3 and len(lines[0]) > _LONGEST_TITLE:
        return f"{long} abstracts, one to a line"
    return ""


def _is_title(line: str) -> bool:
    first_word = line.split()[0]
    goes_on = first_word.isalpha() and first_word.islower()  # from the line above; not "mRNA"
    return not (
        len(line) > _LONGEST_TITLE or goes_on or _PROSE.search(line) or _OPEN_END.search(line)
    )


def _are_titles(file: InputFile, lines: list[str]) -> bool:
    lines = list(map(_without_bullet, lines))
    if len(lines) < 2 or any(map(_SECTION.match, lines)):
        return False
    unlike = sum(not _is_title(line) for line in lines)
    if unlike > len(lines) // 8:
        return False
    stops = sum(line.endswith(".") for line in lines[1:])
    if len(lines) == 2:  # a title may have a short abstract
        return not stops and min(len(line.split()) for line in lines) > 2
    if 2 * stops <= len(lines) - 1 or len(lines) > 25:
        return True
    if lines[0].endswith("."):  # as PubMed's titles do, but so do sentences
        advice = f"if they are titles, put the word title on a line above them; {_AS_ONE}"
        raise NotArticles(file.name, f"these {len(lines)} lines may be a list of titles; {advice}")
    return False


def _without_bullet(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line


def _titles(file: InputFile) -> Iterator[Article]:
    count = 0
    for line in filter(None, map(str.strip, file.lines())):
        count += 1
        yield Article(title=_without_bullet(line))
    log.warning(f"{file.name}: read as a list of {count:,} titles; {_AS_ONE}")
