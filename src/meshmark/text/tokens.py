"""Splitting text into tokens. Offsets count characters, as Python's slices do."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, mix
from meshmark.arrays.sparse import Rows, offsets

TOKEN = np.dtype(
    [
        ("word", "u8"),  # hash of the folded word
        ("start", "i4"),
        ("end", "i4"),
        ("singular", "u2"),  # hash of the word less its plural ending: stricter than its stem
        ("value", "u2"),  # of a number; for a word, its first letter
        ("flags", "u2"),
    ],
    align=True,
)
NUMBER, CAPITALS, ACCENTED, OTHER_SCRIPT = 1, 2, 4, 8
# What stands between a token and the one before it.
SPACE, PAUSE, STOP, BRACKET, PLUS_MINUS = 16, 32, 64, 128, 256
NEW_SENTENCE = 512
GAPS = SPACE | PAUSE | STOP | BRACKET | PLUS_MINUS | NEW_SENTENCE
CAPITALISED = 1024  # it starts with a capital
SET_ASIDE = 2048  # by `senses`, as not meaning what it seems to

# Each character's kind is in the high byte of its code, and what it folds to in the low byte.
_GAP, _LOWER, _ACCENT, _UPPER, _DIGIT, _GREEK, _SCRIPT, _SILENT, _APOSTROPHE = range(9)
_ENDINGS = U(sum(1 << (ord(letter) & 31) for letter in "seiy"))  # that a plural may change
_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron
pi rho sigma sigma tau upsilon phi chi psi omega""".split()
_UNDECOMPOSED = dict(zip("øØłŁđĐıßæÆœŒ", "oOlLdDiseEeE", strict=True))
_LIGATURES = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl"}  # from PDFs
_GAPS = {
    " \t\r\n\xa0\u2002\u2003\u2009\u200a\u202f": SPACE,
    ",:[])": PAUSE,
    ".?!;": STOP,
    "(": BRACKET,
    "±+": PLUS_MINUS,
}


@cache
def _codes() -> np.ndarray:
    codes = np.zeros(0x10000, np.uint16)
    for first, last in ((0x400, 0x1CFF), (0x1F00, 0x1FFF), (0x3040, 0xD7AF)):
        codes[first : last + 1] = _SCRIPT << 8
    for first, last in ((0x30, 0x24F), (0x1E00, 0x1EFF), (0x2070, 0x2089), (0xFF10, 0xFF5A)):
        for point in range(first, last + 1):
            plain = _UNDECOMPOSED.get(chr(point), unicodedata.normalize("NFKD", chr(point))[0])
            if plain.isascii() and plain.isalnum():
                kind = _LOWER if point < 0x80 else _ACCENT
                kind = _DIGIT if plain.isdigit() else _UPPER if plain.isupper() else kind
                codes[point] = kind << 8 | ord(plain.lower())
    for letter in range(len(_GREEK_NAMES)):
        codes[[0x391 + letter, 0x3B1 + letter]] = _GREEK << 8 | letter
    for ligature in _LIGATURES:  # gives a word an unknown hash, so that `fold` spells it out
        codes[ligature] = _LOWER << 8 | 1
    codes[ord("µ")] = codes[ord("μ")]
    codes[0x300:0x370] = codes[[0xAD, 0x200B, 0xFEFF]] = _SILENT << 8
    codes[[ord("'"), ord("’")]] = _APOSTROPHE << 8
    for characters, flag in _GAPS.items():
        codes[[ord(character) for character in characters]] = flag >> 4
    return codes


@cache
def _folding() -> dict[int, str]:
    codes = _codes()
    kinds = codes >> 8
    points = np.flatnonzero((kinds != _GAP) & (kinds != _SCRIPT))
    return {
        point: _GREEK_NAMES[code & 255] if code >> 8 == _GREEK else chr(code & 255).strip("\0")
        for point, code in zip(points.tolist(), codes[points].tolist(), strict=True)
    } | _LIGATURES


def fold(word: str) -> str:
    """A token's text in lower-case ASCII, with a Greek letter spelled out."""
    return word.lower() if word.isascii() else word.translate(_folding())


def tokenize(texts: Sequence[str]) -> Rows:
    """One row of `TOKEN` values a text. The columns are left for `Lexicon` to fill with stems.

    Letters and digits are separate tokens, so that IL-6, IL6 and IL 6 are the same.
    """
    joined = "".join(texts)
    points = np.frombuffer(bytearray(joined.encode("utf-32-le", "surrogatepass")), np.uint32)
    tokens = np.empty(len(points), TOKEN)
    indptr = _tokenize(points, offsets([len(text) for text in texts]), _codes(), tokens)
    return Rows(indptr, np.empty(indptr[-1], np.int32), tokens[: indptr[-1]])


@kernel
def _tokenize(
    points: np.ndarray, bounds: np.ndarray, codes: np.ndarray, tokens: np.ndarray
) -> np.ndarray:
    indptr = np.zeros(len(bounds), np.int64)
    count = Signed(0)
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        flags, possessive = SPACE, -1
        while at < end:
            code = Signed(codes[min(U(points[U(at)]), U(0xFFFF))])
            kind = code >> 8
            if kind == _GAP or kind >= _SILENT:
                flags |= (code & 255) << 4
                at += 1
                if kind == _APOSTROPHE:
                    possessive = at
                continue
            start = at
            word, singular, value, capitals = U(0), U(0), 0, 0
            if flags & STOP and (kind == _UPPER or (flags & SPACE and kind != _LOWER)):
                flags |= NEW_SENTENCE
            if kind <= _UPPER:
                value = code & 255
                flags |= CAPITALISED if kind == _UPPER else 0
                while at < end:
                    letter = U(points[U(at)])
                    if letter - U(97) >= U(26):  # not one of a to z
                        code = Signed(codes[min(letter, U(0xFFFF))])
                        if code >> 8 == _SILENT:
                            at += 1
                            continue
                        if not _LOWER <= code >> 8 <= _UPPER:
                            break
                        letter = U(code & 255)
                        capitals += code >> 8 == _UPPER
                        flags |= ACCENTED if code >> 8 == _ACCENT else 0
                    word = (word + letter) * U(0x100000001B3)
                    singular = singular if _ENDINGS >> (letter & U(31)) & U(1) else word
                    at += 1
                if start == possessive and at - start == 1 and value == 115:  # the s of Crohn's
                    continue
                if capitals > 1 or capitals == at - start:
                    flags |= CAPITALS
            else:
                while at < end and code >> 8 == kind:
                    word = (word + U(code)) * U(0x100000001B3)
                    value = min(value * 10 + (code & 15), 0xFFFF)
                    at += 1
                    if at < end:
                        code = Signed(codes[min(U(points[U(at)]), U(0xFFFF))])
                    if kind == _GREEK:
                        break
                singular = word
                flags |= NUMBER if kind == _DIGIT else OTHER_SCRIPT if kind == _SCRIPT else 0
                if kind == _GREEK and at < end and code >> 8 == _GREEK:
                    flags |= OTHER_SCRIPT
            token = tokens[U(count)]
            token["word"] = mix(Signed(word), Signed(0))
            token["start"], token["end"] = start - bounds[text], at - bounds[text]
            token["singular"] = (singular >> U(20)) & U(0xFFFF)
            token["value"], token["flags"] = value, flags
            count += 1
            flags = 0
        indptr[text + 1] = count
    return indptr
