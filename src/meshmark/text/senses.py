"""Setting aside the words that do not mean what they seem to, before any source reads them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, find, hash_table, mix, mix_all, pack
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh import Vocabulary
from meshmark.text.abbreviations import expanded
from meshmark.text.lexicon import UNKNOWN, Lexicon
from meshmark.text.negation import CUE_WORDS, set_aside_negated, set_aside_other_ages
from meshmark.text.stems import stem
from meshmark.text.terms import ACRONYM, IN_TITLE, all_spellings
from meshmark.text.tokens import CAPITALISED, CAPITALS, NEW_SENTENCE, SET_ASIDE, tokenize

_IDIOMS = Path(__file__).with_name("idioms.txt")
_LONGEST_IDIOM, _LONGEST_TITLE = 6, 100  # words
_LONGEST_ACRONYM = 6  # letters
_MIN_USES = 3  # in capitals, for a stem of its own
# What the table of words says of one: its cue, if it opens an idiom or names a place, and then
# the number of the word that it is read as.
_CUE, _OPENS_IDIOM, _PLACE, _READ_AS_SHIFT = 31, 32, 64, 8
_OTHER_SENSE = 4096  # a token's flag: by its case, it is not the ordinary word


@dataclass
class Senses(Stored):
    words: np.ndarray  # entries from a word to what is known of it
    idioms: np.ndarray  # entries from the start of an idiom to a bit for each word to set aside
    read_as: Rows  # one row, with the tokens that everyday words are read as
    # For each stem, the one that it has in capitals or as a place: CAT, Turkey. Itself if it is
    # hardly an ordinary word, as DNA is not.
    other_stems: np.ndarray
    ruled_out: np.ndarray  # entries for a word, its case, and a heading that it then does not name

    def __post_init__(self) -> None:
        self._words, self._idioms = hash_table(self.words), hash_table(self.idioms)
        self._ruled_out = hash_table(self.ruled_out)

    @classmethod
    def fit(
        cls, texts: Iterable[list[str]], vocabulary: Vocabulary, lexicon: Lexicon
    ) -> tuple[Self, Lexicon]:
        """Return the senses, and the lexicon with the stems that they add."""
        from numpy.lib.recfunctions import repack_fields

        small, capitals = np.zeros((2, len(lexicon)), np.int64)
        for part in texts:
            tokens = lexicon.tokenize(part)
            flags = tokens.values["flags"]
            small += np.bincount(
                tokens.columns[flags & (CAPITALS | CAPITALISED) == 0], None, len(small)
            )
            capitals += np.bincount(tokens.columns[flags & CAPITALS != 0], None, len(small))
        ruled_out, places = _one_word_terms(vocabulary)
        is_word = (small >= 10) & (50 * small >= capitals) | (small > capitals)
        named = [name for name in vocabulary.names if name.isalpha() and name.istitle()]
        is_word[lexicon.tokenize(named).columns] = True
        is_word[UNKNOWN] = False
        has_own = is_word & (capitals >= _MIN_USES)
        has_own[lexicon.tokenize(places).columns] = True
        other_stems = np.where(is_word, UNKNOWN, np.arange(len(lexicon))).astype(np.int32)
        other_stems[has_own] = len(lexicon) + np.arange(has_own.sum())

        idioms, everyday = _read_idioms()
        known: dict[int, int] = defaultdict(int)
        listed = [(words.split(), cue) for cue, words in CUE_WORDS.items()] + [(places, _PLACE)]
        listed += [([words[0] for words, _ in idioms], _OPENS_IDIOM)]
        listed += [([word], n << _READ_AS_SHIFT) for n, word in enumerate(everyday, 1)]
        for words, value in listed:
            for hashed in _hashes(words):
                known[hashed] |= value
        read_as = lexicon.tokenize([" ".join(everyday.values())])
        senses = cls(
            _entries(known),
            _entries(_idiom_starts(idioms)),
            read_as._replace(values=repack_fields(read_as.values)),  # padding would hold noise
            other_stems,
            ruled_out,
        )
        return senses, replace(lexicon, roles=np.pad(lexicon.roles, (0, has_own.sum())))

    def remap(self, vocabulary: Vocabulary, stems: int) -> Self:
        """For another year's headings, and a lexicon that has grown to so many stems."""
        added = np.arange(len(self.other_stems), stems, dtype=np.int32)
        other_stems = np.append(self.other_stems, added)
        return replace(self, other_stems=other_stems, ruled_out=_one_word_terms(vocabulary)[0])

    def read(self, tokens: Rows, roles: np.ndarray) -> Rows:
        """Return the tokens with abbreviations spelled out, and flags on those that mislead."""
        tokens = expanded(tokens, roles)
        cues = _flag(tokens, self._words, self._idioms, self.read_as, self.other_stems)
        set_aside_negated(tokens, cues, roles)
        set_aside_other_ages(tokens, cues, roles)
        return tokens

    def sift(self, tokens: Rows, mentions: Rows, terms: Rows) -> tuple[Rows, Rows]:
        """Return what `read` gave and its mentions of these terms, less all that misleads."""
        mentions = mentions.where(_is_meant(tokens, mentions, terms.values, self._ruled_out))
        _restem(tokens, self.other_stems)
        return tokens, mentions


def _hashes(words: Iterable[str]) -> list[int]:
    return tokenize([" ".join(words)]).values["word"].tolist()


def _entries(values: dict[int, int]) -> np.ndarray:
    return pack(np.fromiter(values, U), np.fromiter(values.values(), np.int64))


def _read_idioms() -> tuple[list[tuple[tuple[str, ...], int]], dict[str, str]]:
    """Each idiom's words with a bit for each bracketed one, and what everyday words are read as."""
    idioms, everyday = [], {}
    for line in _IDIOMS.read_text(encoding="utf-8").splitlines():
        if " = " in line and not line.startswith("#"):
            word, _, other = line.split()
            everyday[word] = other
        elif line and not line.startswith("#"):
            parts = line.split()
            bits = sum(1 << place for place, part in enumerate(parts) if part.startswith("["))
            idioms += [(w, bits) for w in product(*(part.strip("[]").split("/") for part in parts))]
    return idioms, everyday


def _idiom_starts(idioms: list[tuple[tuple[str, ...], int]]) -> dict[int, int]:
    starts: dict[int, int] = defaultdict(int)
    for words, bits in idioms:
        hashed = np.zeros(1, np.int64)
        for word in np.array(_hashes(words), U).view(np.int64):
            hashed = mix_all(hashed, np.array([word])).view(np.int64)
            starts[int(hashed.view(U)[0])] |= 0
        starts[int(hashed.view(U)[0])] |= bits
    return starts


def _one_word_terms(vocabulary: Vocabulary) -> tuple[np.ndarray, list[str]]:
    """What spelling and case rule out, and the places whose names are other headings' too."""
    headings, texts, _ = all_spellings(vocabulary)
    alike: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for heading, text in zip(headings, texts, strict=True):
        if text.isalpha() and text.isascii() and text[1:].islower():
            alike[stem(text)][heading].add(text.lower())
    keys: list[tuple[str, int]] = []
    places: list[str] = []
    for spelled in (spelled for spelled in alike.values() if len(spelled) > 1):
        is_place = {
            heading: any(t[0] == "Z" for t in vocabulary.descriptors[heading].tree_numbers)
            for heading in spelled
        }
        if not all(is_place.values()):
            places += [
                word for heading in spelled if is_place[heading] for word in spelled[heading]
            ]
            keys += _ruled_out(spelled, is_place)
    words = np.array(_hashes(word for word, _ in keys), U).view(np.int64)
    hashes = mix_all(words, np.array([key for _, key in keys], np.int64))
    return pack(hashes, np.ones(len(hashes))), places


def _singular(word: str) -> str:
    return f"{word[:-3]}y" if word.endswith("ies") else word.removesuffix("s")


def _ruled_out(
    spelled: dict[int, set[str]], is_place: dict[int, bool]
) -> Iterator[tuple[str, int]]:
    """Words, each with twice a heading that it does not name, plus 1 if it has a capital then."""
    words = set().union(*spelled.values())
    for word, capital in product(sorted(words | set(map(_singular, words))), (0, 1)):
        possible = {heading for heading in spelled if capital or not is_place[heading]}
        meant = (
            {heading for heading in possible if word in spelled[heading]}
            or {h for h in possible if _singular(word) in map(_singular, spelled[h])}
            or possible
        )
        yield from ((word, 2 * heading + capital) for heading in spelled.keys() - meant)


@kernel
def _flag(
    tokens: Rows, known: np.ndarray, idioms: np.ndarray, read_as: Rows, other_stems: np.ndarray
) -> np.ndarray:
    """Flag idioms and words in another case, reword everyday ones, and give each token's cue."""
    words, cues = tokens.values, np.zeros(len(tokens.columns), np.uint8)
    for text in range(len(tokens.indptr) - 1):
        begin, stop = tokens.indptr[text], tokens.indptr[text + 1]
        capitals = 0
        for at in range(U(begin), U(stop)):
            capitals += words[at]["flags"] & CAPITALS != 0
        is_shouted = capitals > 2 and 10 * capitals > 7 * (stop - begin)
        for at in range(begin, stop):
            word, own = words[U(at)], tokens.columns[U(at)]
            is_short = 1 < word["end"] - word["start"] <= _LONGEST_ACRONYM
            if word["flags"] & CAPITALS and is_short and not is_shouted:
                word["flags"] |= _OTHER_SENSE * (other_stems[own] != own)
            facts = find(known, word["word"])
            if facts < 0:
                continue
            cues[at] = facts & _CUE if not word["flags"] & _OTHER_SENSE else 0
            if facts & _PLACE and word["flags"] & CAPITALISED:
                word["flags"] |= _OTHER_SENSE
            hashed = U(0)
            for last in range(at, min(stop, at + _LONGEST_IDIOM) if facts & _OPENS_IDIOM else at):
                hashed = mix(Signed(hashed), Signed(words[last]["word"]))
                bits = find(idioms, hashed)
                if bits < 0 or (last > at and words[last]["flags"] & NEW_SENTENCE):
                    break
                for place in range(last - at + 1):
                    words[at + place]["flags"] |= SET_ASIDE * (bits >> place & 1)
            number = facts >> _READ_AS_SHIFT
            if number:
                tokens.columns[at] = read_as.columns[number - 1]
                word["singular"] = read_as.values[number - 1]["singular"]
    for title in range(0, len(tokens.indptr) - 1, 2):  # an idiom there sets the sense throughout
        begin, stop = tokens.indptr[title], tokens.indptr[title + 1]
        for at in range(begin, min(stop, begin + _LONGEST_TITLE)):
            if words[at]["flags"] & SET_ASIDE:
                for other in range(stop, tokens.indptr[title + 2]):
                    words[other]["flags"] |= SET_ASIDE * (words[other]["word"] == words[at]["word"])
    for at in range(len(cues)):
        cues[at] *= not words[at]["flags"] & SET_ASIDE
    return cues


@kernel
def _is_meant(tokens: Rows, mentions: Rows, terms: np.ndarray, ruled_out: np.ndarray) -> np.ndarray:
    words, meant = tokens.values, np.ones(len(mentions.columns), np.bool_)
    for article in range(len(mentions.indptr) - 1):
        at = tokens.indptr[2 * article]
        for m in range(mentions.indptr[article], mentions.indptr[article + 1]):
            mention = mentions.values[m]
            text = 2 * article + (mention["flags"] & IN_TITLE == 0)
            at, stop = max(at, tokens.indptr[text]), tokens.indptr[text + 1]
            while at + 1 < stop and words[U(at)]["start"] < mention["start"]:
                at += 1
            first, last = words[U(at)], words[U(min(at + mention["words"], stop) - 1)]
            if first["flags"] & last["flags"] & SET_ASIDE:
                meant[m] = False
            elif mention["words"] == 1:
                is_acronym = terms[mention["term"]]["flags"] & ACRONYM != 0
                key = 2 * mentions.columns[m] + (first["flags"] & CAPITALISED != 0)
                if first["flags"] & (_OTHER_SENSE | CAPITALS) == _OTHER_SENSE | CAPITALS:
                    meant[m] = is_acronym
                else:
                    meant[m] = find(ruled_out, mix(Signed(first["word"]), key)) < 0
    return meant


@kernel
def _restem(tokens: Rows, other_stems: np.ndarray) -> None:
    for at in range(len(tokens.columns)):
        flags = tokens.values[at]["flags"]
        if flags & SET_ASIDE:
            tokens.columns[at] = UNKNOWN
        elif flags & _OTHER_SENSE:
            tokens.columns[at] = other_stems[tokens.columns[at]]
