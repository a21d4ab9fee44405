"""Reading the subjects' ages, which decide MeSH's age groups and which words alone miss."""

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.text.stems import AGE, DAYS, ENGLISH, MONTHS, RANGE, WEEKS, YEARS
from meshmark.text.tokens import NEW_SENTENCE, NUMBER, PLUS_MINUS, SET_ASIDE, SPACE, STOP

# Where each band ends, in years: MeSH's age groups, with the wide ones divided.
_BANDS = (1 / 12, 2.0, 6.0, 13.0, 18.0, 19.0, 25.0, 35.0, 45.0, 55.0, 65.0, 72.0, 80.0, 111.0)
AGE_GROUPS = (  # of each band
    "Infant, Newborn", "Infant", "Child, Preschool", "Child", "Adolescent", "Adolescent",
    "Young Adult", "Adult", "Adult", "Middle Aged", "Middle Aged", "Aged", "Aged",
    "Aged, 80 and over",
)  # fmt: skip
_COUNT = len(_BANDS)
CUES = 3 * _COUNT  # each band as one person's age, as a group's age, and within a range


@kernel
def age_cues(tokens: Rows, roles: np.ndarray, start: int, stop: int) -> int:
    """A bit for each cue among these tokens: "a 67-year-old", "aged 18 to 65", "age 54 ± 9"."""
    words, stems = tokens.values, tokens.columns
    cues, hint, ranged, resume = 0, -100, -100, start
    for at in range(start, stop):
        role, flags = roles[U(stems[U(at)])], words[U(at)]["flags"]
        if flags & NEW_SENTENCE:
            hint = -100
        if role == AGE:
            hint = at
        elif role == RANGE and at - hint < 14:
            ranged = at
        if at < resume or flags & (NUMBER | SET_ASIDE) != NUMBER:
            continue
        low = high = float(words[at]["value"])
        resume = _after_number(words, at, stop)
        other = resume + (resume + 1 < stop and roles[stems[resume]] == ENGLISH)  # "to", "and"
        if other < stop and words[other]["flags"] & NUMBER:
            high = float(words[other]["value"])
            if words[other]["flags"] & PLUS_MINUS:
                low, high = max(low - 1.5 * high, low / 2), low + 1.5 * high
            resume = _after_number(words, other, stop)
        unit = roles[stems[resume]] if resume < stop else 0
        timed = YEARS <= unit <= DAYS
        old = timed and resume + 1 < stop and roles[stems[resume + 1]] == AGE
        of_age = timed and resume + 2 < stop and roles[stems[resume + 2]] == AGE
        if not (old or of_age or at - max(hint, ranged) <= (5 if timed else 2)):
            continue
        years = (
            1 / 12
            if unit == MONTHS
            else 1 / 52
            if unit == WEEKS
            else 1 / 365
            if unit == DAYS
            else 1.0
        )
        kind = 2 if high > low else 0 if old else 1
        for band in range(_COUNT):
            if low * years < _BANDS[band] and (
                band == 0 or max(low, high) * years >= _BANDS[band - 1]
            ):
                cues |= 1 << (kind * _COUNT + band)
    return cues


@kernel
def _after_number(words: np.ndarray, at: int, stop: int) -> int:
    """The token after this number and its decimals."""
    decimals = at + 1 < stop and words[at + 1]["flags"] & (NUMBER | STOP | SPACE) == NUMBER | STOP
    return at + 1 + decimals
