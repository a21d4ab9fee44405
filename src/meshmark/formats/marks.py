"""How output says that headings are meshmark's, so that they never pass for NLM's.

A note stands on the record, and a tag on each heading that stands beside the record's own terms.
"""

from collections.abc import Iterable, Sequence

from meshmark.article import Article, EarlierRun, Heading, Indexed
from meshmark.formats import labels
from meshmark.formats.headings import medline_heading

NOTE = "MeSH headings assigned by meshmark, not by NLM"
REVIEWED_NOTE = "MeSH headings assigned by meshmark and reviewed by a person, not by NLM"
TAG = "[meshmark]"
REVIEWED_TAG = "[meshmark] [reviewed]"
_TYPE, _CONCEPT = "[Publication Type]", "[Supplementary Concept]"  # PubMed's, for keywords
ID_NOTE = "Record id in meshmark's input: "  # for a format that has no place for one


def note_for(result: Indexed) -> str:
    return REVIEWED_NOTE if result.reviewed else NOTE


def tag_for(result: Indexed) -> str:
    return REVIEWED_TAG if result.reviewed else TAG


def replaced_by(result: Indexed) -> tuple[str, ...]:
    """The marks of the earlier headings that a result replaces. Only a review replaces a review."""
    return (NOTE, TAG, REVIEWED_NOTE, REVIEWED_TAG) if result.reviewed else (NOTE, TAG)


def tagged_headings(keywords: Iterable[str], tag: str) -> tuple[Heading, ...]:
    ours = (keyword.removesuffix(tag).strip() for keyword in keywords if keyword.endswith(tag))
    return tuple(medline_heading(text) for text in ours if not text.endswith((_TYPE, _CONCEPT)))


def without_ours(keywords: Iterable[str]) -> tuple[str, ...]:
    return tuple([keyword for keyword in keywords if keyword and TAG not in keyword])


def label_keywords(result: Indexed, types: bool = True) -> list[str]:
    """Return a result's concepts, and perhaps its types, for a record with no place for them."""
    listed = [f"{label} {_TYPE}" for label in result.publication_types if types]
    listed += [f"{label} {_CONCEPT}" for label in result.concepts]
    return [f"{text} {tag_for(result)}" for text in listed]


def sort_out(article: Article, notes: Sequence[str], keywords: Sequence[str]) -> None:
    """Record which of a PubMed record's headings, and which of its keywords, are meshmark's."""
    ours = article.headings if NOTE in notes else ()
    indexing = () if ours else article.headings
    indexing = indexing or tagged_headings(keywords, REVIEWED_TAG)
    article.headings = article.headings or indexing
    if assigned := tagged_headings(keywords, TAG) or ours:
        article.earlier_run = EarlierRun(assigned, indexing)
    labels.sort_out(article, notes)
    for note in notes:
        if note.startswith(ID_NOTE):
            article.id = note.removeprefix(ID_NOTE)


def shown_score(score: float, digits: int) -> float:
    """Round a score, but never up to 1, which would claim that a person confirmed the heading."""
    rounded = round(float(score), digits)
    return round(1 - 10**-digits, digits) if score < 1 <= rounded else rounded
