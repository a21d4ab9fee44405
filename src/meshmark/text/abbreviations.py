"""Reading an abbreviation that an article defines as the words that it stands for."""

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.text.stems import ENGLISH
from meshmark.text.tokens import (
    BRACKET,
    CAPITALS,
    GAPS,
    NEW_SENTENCE,
    NUMBER,
    PAUSE,
    SPACE,
    STOP,
    TOKEN,
)

_MOST_DEFINITIONS = 32  # in one article
_LONGEST = 8  # letters in an abbreviation, and words in its long form
_ENDS = PAUSE | STOP


def expanded(tokens: Rows, roles: np.ndarray) -> Rows:
    """Return the tokens of titles and abstracts in turn, with long forms for abbreviations.

    The words of a long form all take the abbreviation's place in the text.
    """
    indptr, origins, places = _expand(tokens, roles)
    out = Rows(indptr, np.empty(len(origins), np.int32), np.empty(len(origins), TOKEN))
    _copy(tokens, origins, places, out)
    return out


@kernel
def _expand(tokens: Rows, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """New row bounds, and for each new token the one that it copies and the one it stands at."""
    words = tokens.values
    capitals = 0
    for at in range(len(words)):
        capitals += words[at]["flags"] & CAPITALS != 0
    indptr = np.zeros_like(tokens.indptr)
    origins = np.empty(len(words) + _LONGEST * capitals, np.int64)
    places = np.empty(len(origins), np.int64)
    defined, starts = np.empty(_MOST_DEFINITIONS, np.int64), np.empty(_MOST_DEFINITIONS, np.int64)
    end = count = 0
    for text in range(len(indptr) - 1):
        if text % 2 == 0:  # a title may use what its abstract defines
            count = 0
            for own in (text, text + 1):
                begin, stop = tokens.indptr[own], tokens.indptr[own + 1]
                for at in range(begin, stop):
                    if words[U(at)]["flags"] & BRACKET and count < _MOST_DEFINITIONS:
                        defined[count], starts[count] = (
                            at,
                            _long_form(tokens, roles, begin, at, stop),
                        )
                        count += starts[count] >= 0
        stop = tokens.indptr[text + 1]
        for at in range(tokens.indptr[text], stop):
            word, found = words[U(at)], -1
            # Not in a longer symbol, such as IL-6 or CD4.
            if word["flags"] & CAPITALS and not _is_followed_by_number(words, at, stop):
                for d in range(count):
                    short = words[defined[d]]
                    is_same = short["word"] == word["word"] or (
                        short["singular"] == word["singular"]
                        and abs(_length(short) - _length(word)) == 1
                        and min(_length(short), _length(word)) > 2
                    )
                    found = d if is_same and (found < 0 or defined[d] == at) else found
            if found < 0:
                origins[end] = places[end] = at
                end += 1
            elif defined[found] != at:
                for origin in range(starts[found], defined[found]):
                    origins[end], places[end] = origin, at
                    end += 1
        indptr[text + 1] = end
    return indptr, origins[:end], places[:end]


@kernel
def _length(word: np.ndarray) -> int:
    return word["end"] - word["start"]


@kernel
def _is_followed_by_number(words: np.ndarray, at: int, stop: int) -> bool:
    return at + 1 < stop and words[at + 1]["flags"] & (NUMBER | GAPS) == NUMBER


@kernel
def _long_form(tokens: Rows, roles: np.ndarray, begin: int, at: int, stop: int) -> int:
    """Where the words start that a bracketed abbreviation stands for, or -1.

    They start with its first letter, and are as many as it has letters or as near that as can be.
    """
    words, letters = tokens.values, _length(tokens.values[at])
    if not (words[at]["flags"] & CAPITALS and 2 <= letters <= _LONGEST):
        return -1
    if at + 1 < stop and not words[at + 1]["flags"] & _ENDS:
        return -1
    best, content = -1, 0
    for first in range(at - 1, max(begin, at - _LONGEST) - 1, -1):
        flags = words[first]["flags"]
        if roles[U(tokens.columns[first])] != ENGLISH and not flags & NUMBER:
            content += 1
            if content > letters + 1 or (content > letters and best >= 0):
                break
            if (
                words[first]["value"] == words[at]["value"]
                and words[first]["word"] != words[at]["word"]
            ):
                best = first
        if flags & (NEW_SENTENCE | BRACKET) or flags & (PAUSE | SPACE) == PAUSE | SPACE:
            break
    return best


@kernel
def _copy(tokens: Rows, origins: np.ndarray, places: np.ndarray, out: Rows) -> None:
    words, values = tokens.values, out.values
    for i in range(len(values)):
        values[i], out.columns[i] = words[U(origins[i])], tokens.columns[U(origins[i])]
        if origins[i] != places[i]:
            short = words[places[i]]
            values[i]["start"], values[i]["end"] = short["start"], short["end"]
            if i == 0 or places[i - 1] != places[i]:
                values[i]["flags"] = values[i]["flags"] & ~GAPS | short["flags"] & GAPS
