"""What counts as the same word, and the few words with a role of their own."""

import re
import threading

import snowballstemmer

from meshmark.formats.language import ENGLISH_WORDS, FOREIGN_WORDS
from meshmark.text.tokens import fold

_BRITISH = re.compile(
    r"[ao](?=e[a-z]{2}|ea)|(?<=[a-z]{2}o)u(?=r(?:s|ed|ing|al|ally|able|ite|hood)?$)"
    r"|(?<=[a-z]{3}[iy])s(?=e[dsr]?$|ing$|ation)|(?<=sul)ph|(?<=[tb])re(?=s?$)"
)
_AMERICAN = {"a": "", "o": "", "u": "", "s": "z", "ph": "f", "re": "er"}
# Snowball leaves Latin and Greek endings, which part ischemia from ischemic and stimulus from -i.
_CLASSICAL = re.compile(r"(?<=[a-z]{5})(?:ia|ium|ae|us|um|a|i)$")

PLAIN, ENGLISH, FOREIGN, AGE, YEARS, MONTHS, WEEKS, DAYS, RANGE = range(9)
_ROLES = {
    ENGLISH: ENGLISH_WORDS,
    FOREIGN: FOREIGN_WORDS,
    AGE: "age aged old older olds",
    YEARS: "year yr yrs",
    MONTHS: "month mo",
    WEEKS: "week wk",
    DAYS: "day",
    RANGE: "range",
}

_local = threading.local()  # a stemmer must not be shared between threads


def stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = snowballstemmer.stemmer("english")  # PyStemmer's, where there is one
    american = _BRITISH.sub(lambda match: _AMERICAN[match[0]], fold(word))
    return _CLASSICAL.sub("", _local.stemmer.stemWord(american))


def roles() -> dict[str, int]:
    # "use" and "us", or "on" and "one", may share a stem; English wins over the other roles.
    listed = reversed(_ROLES.items())
    return {stem(word): role for role, words in listed for word in words.split()}
