"""Choosing the English one among the titles or abstracts of a record."""

import re
from collections.abc import Sequence

# Function words. Models store the role of each, so a change here takes effect on training.
ENGLISH_WORDS = (
    "the of and in to with for was were is are that by on as from this be an at or we "
    "these which have has had been it its not but than their between after also both can may "
    "our there into such they those when who during through under among via versus"
)
FOREIGN_WORDS = (
    "de la el los las del en una por con para que y se le les des du une et est dans chez "
    "sur pour avec aux au der die das und von bei mit zur zum im ein eine einer einem nach den "
    "dem auf ist wurde wurden della delle dei degli nel nella di che il da do dos em com uma nao "
    "het van een bij voor och av att med hos og af til ved na nie oraz przez dla ve ile bir icin "
    "ja dan yang pada dengan"
)

_VOTES = dict.fromkeys(FOREIGN_WORDS.split(), -2) | dict.fromkeys(ENGLISH_WORDS.split(), 2)
_VOTES |= {"e": -1, "o": -1, "w": -1, "i": 0, "as": 0, "in": 1, "an": 0, "was": 1}
_WORD = re.compile(r"[^\W\d_]+")
# For titles that have no function word.
_ENGLISH_SPELLING = re.compile(r"th|wh|ght|(?:ing|y|ed|ies|ic|ness)$")
_FOREIGN_SPELLING = re.compile(r"cional|zion|(?:ung|ungen|ique|ic[ao]s?|ad[ao]s?|idade?|ismo)$")
_ENOUGH = 400  # characters


def englishness(text: str) -> int:
    """Return a number that is positive for English, negative for other text and 0 if unclear."""
    total = 0
    for word in _WORD.findall(text[:_ENOUGH].lower()):
        if word in _VOTES:
            total += _VOTES[word]
        elif not word.isascii():
            total -= len(word) > 2  # a Greek letter alone is a symbol
        elif _ENGLISH_SPELLING.search(word):
            total += 1
        elif _FOREIGN_SPELLING.search(word):
            total -= 1
    return total


def without_foreign(texts: Sequence[str]) -> Sequence[str]:
    """Return the distinct texts, less the foreign ones if there is an English one among them."""
    if len(texts) < 2 or len(texts := list(dict.fromkeys(texts))) < 2:
        return texts
    scores = list(map(englishness, texts))
    # A note such as "Thesis (PhD)" is no translation of a foreign abstract beside it.
    shortest = min(map(len, (t for t, s in zip(texts, scores, strict=True) if s < 0)), default=0)
    kept = [text for text, score in zip(texts, scores, strict=True) if score >= 0]
    return kept if 5 * sum(map(len, kept)) > min(shortest, _ENOUGH) else texts


def first_english(texts: Sequence[str]) -> str:
    """Return the first text, unless it is foreign and a later one is not."""
    return without_foreign(texts)[0] if texts else ""
