"""Finding MeSH's names and entry terms in text, with a trie over their stems."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import (
    Signed,
    U,
    expect,
    find,
    hash_table,
    mix,
    mix_all,
    pack,
    prefetch,
)
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh import Descriptor, Vocabulary
from meshmark.text.lexicon import UNKNOWN, Lexicon
from meshmark.text.stems import ENGLISH
from meshmark.text.tokens import BRACKET, CAPITALS, NEW_SENTENCE, NUMBER, PAUSE, SPACE, STOP

TERM = np.dtype([("singular", "u2"), ("flags", "u1")])
NEIGHBOURS = 4  # stems kept around a mention: two before and two after, 0 past the sentence
MENTION = np.dtype(
    [
        ("term", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("words", "u1"),
        ("flags", "u1"),
        ("neighbours", "u2", (NEIGHBOURS,)),
    ],
    align=True,
)
NAME, ACRONYM = 1, 2  # of a term, and of its mentions
EXACT, NESTED, DEFINED, IN_TITLE, AMBIGUOUS, ENDS_PHRASE = 4, 8, 16, 32, 64, 128  # of a mention
_LONGEST = 10  # tokens; longer terms are systematic chemical names that no abstract spells out
_MAX_DEFINITIONS = 32
_AHEAD = 6  # tokens, whose lookups are started early
_GLOSS = re.compile(r" \([A-Za-z ,-]+\)$")


def spellings(descriptor: Descriptor) -> Iterator[tuple[str, bool]]:
    """Each way to write a heading, and whether it is the heading's own name."""
    for term in (descriptor.name, *descriptor.terms):
        plain = _GLOSS.sub("", term)
        natural = " ".join(reversed(plain.split(", ")))
        yield natural, term is descriptor.name
        if " and " in plain or term is descriptor.name:  # a list, or MeSH's order copied
            yield plain, term is descriptor.name


@dataclass
class Terms(Stored):
    # A term's first stem is its first node, so most lookups touch only the commonest few.
    edges: np.ndarray  # entries from a node and a stem to the next node
    ending: Rows  # the headings whose terms end at each node, with a TERM for each

    def __post_init__(self) -> None:
        self._edges = hash_table(self.edges)

    @classmethod
    def build(cls, vocabulary: Vocabulary, lexicon: Lexicon) -> "Terms":
        headings, texts, named = all_spellings(vocabulary)
        tokens = lexicon.tokenize(texts)
        stems, singulars = tokens.columns.tolist(), tokens.values["singular"].tolist()
        edges: dict[tuple[int, int], int] = {}
        terms: dict[tuple[int, int, int], int] = {}
        for i, heading in enumerate(headings):
            span = tokens.row(i)
            if not 0 < len(stems[span]) <= _LONGEST or UNKNOWN in stems[span]:
                continue
            node, singular = stems[span][0], singulars[span][0]
            for stem, word in zip(stems[span][1:], singulars[span][1:], strict=True):
                node = edges.setdefault((node, stem), len(lexicon) + len(edges))
                singular = (singular * 31 + word) & 0xFFFF
            acronym = len(stems[span]) == 1 and texts[i][1:].rstrip("s").isupper()
            terms.setdefault((node, heading, singular), NAME * named[i] | ACRONYM * acronym)
        ordered = sorted(terms)
        nodes, owners, _ = np.array(ordered, np.int64).reshape(-1, 3).T
        values = np.array([(key[2], terms[key]) for key in ordered], TERM)
        parents, labels = np.array(list(edges), np.int64).reshape(-1, 2).T.copy()
        return cls(
            pack(mix_all(parents, labels), len(lexicon) + np.arange(len(edges))),
            Rows.from_lengths(
                np.bincount(nodes, minlength=len(lexicon) + len(edges)),
                owners.astype(np.uint16),
                values,
            ),
        )

    def __len__(self) -> int:
        return len(self.ending.columns)

    def find(self, tokens: Rows, roles: np.ndarray) -> Rows:
        """Each article's mentions of headings, given rows of titles and abstracts in turn."""
        room = len(tokens.columns) + 16
        while True:
            indptr = np.zeros(tokens.height // 2 + 1, np.int64)
            found = Rows(indptr, np.empty(room, np.int32), np.empty(room, MENTION))
            if _find(tokens, roles, self._edges, self.ending, found):
                return Rows(indptr, found.columns[: indptr[-1]], found.values[: indptr[-1]].copy())
            room *= 4


def all_spellings(vocabulary: Vocabulary) -> tuple[list[int], list[str], list[bool]]:
    """For every spelling of an indexable heading: its number, the text, and if it is the name."""
    found = [
        (number, *spelling)
        for number, descriptor in enumerate(vocabulary.descriptors)
        if descriptor.indexable
        for spelling in dict.fromkeys(spellings(descriptor))
    ]
    return [f[0] for f in found], [f[1] for f in found], [f[2] for f in found]


@kernel
def _find(tokens: Rows, roles: np.ndarray, edges: np.ndarray, ending: Rows, found: Rows) -> bool:
    """Fill `found`; false if it has too little room."""
    words, stems, mentions = tokens.values, tokens.columns, found.values
    short_forms = np.empty(_MAX_DEFINITIONS, U)  # abbreviations that the text defines
    long_forms = np.empty(_MAX_DEFINITIONS, np.int64)  # the mention that each stands for
    count = defined = 0
    for text in range(len(tokens.indptr) - 1):
        in_title = IN_TITLE if text % 2 == 0 else 0
        if in_title:
            defined = 0
        begin, stop = tokens.indptr[text], tokens.indptr[text + 1]
        reach = -1  # the last token of the mention that reaches furthest
        for first in range(begin, stop):
            if first + _AHEAD + 1 < stop:
                soon = Signed(stems[U(first + _AHEAD)])
                expect(edges, mix(soon, Signed(stems[U(first + _AHEAD + 1)])))
                prefetch(ending.indptr, soon)
            word = words[U(first)]
            before = count
            if word["flags"] & CAPITALS:
                for d in range(defined):
                    if short_forms[d] == word["word"] and count < len(mentions):
                        found.columns[count] = found.columns[long_forms[d]]
                        mentions[count] = mentions[long_forms[d]]
                        mention = mentions[count]
                        mention["start"], mention["end"] = word["start"], word["end"]
                        mention["flags"] |= DEFINED
                        count += 1
            overruled = count > before  # the text's own definition beats MeSH's acronyms
            node, singular = Signed(stems[U(first)]), 0
            longest, longest_at = first if overruled else -1, before
            for last in range(first, min(stop, first + _LONGEST)):
                flags = words[U(last)]["flags"]
                if last > first:
                    node = find(edges, mix(node, Signed(stems[U(last)])))
                    if node < 0 or flags & NEW_SENTENCE:
                        break
                singular = (singular * 31 + words[U(last)]["singular"]) & 0xFFFF
                if last > first and flags & PAUSE and flags & SPACE:
                    singular += 1  # a term that runs over a comma is never an exact match
                if last == first and (
                    overruled or roles[U(stems[U(last)])] == ENGLISH or flags & NUMBER
                ):
                    continue
                here = count
                for term in range(ending.indptr[U(node)], ending.indptr[U(node + 1)]):
                    kind = ending.values[U(term)]["flags"]
                    exact = ending.values[U(term)]["singular"] == singular
                    if kind & ACRONYM and not (flags & CAPITALS and exact):
                        continue
                    if count > here and found.columns[count - 1] == ending.columns[U(term)]:
                        if not exact:
                            continue
                        count -= 1  # the same heading again, better spelled
                    if count == len(mentions):
                        return False
                    found.columns[count] = ending.columns[U(term)]
                    mention = mentions[count]
                    mention["term"], mention["words"] = term, last - first + 1
                    mention["start"], mention["end"] = word["start"], words[U(last)]["end"]
                    mention["flags"] = kind | in_title | (EXACT if exact else 0)
                    count += 1
                if count > here:
                    longest, longest_at = last, here
                    extra = AMBIGUOUS if count > here + 1 else 0
                    # "Liver" in "liver enzymes" only qualifies what the text is about.
                    if (
                        last + 1 == stop
                        or words[U(last + 1)]["flags"] & (PAUSE | STOP | BRACKET)
                        or roles[U(stems[U(last + 1)])] == ENGLISH
                    ):
                        extra |= ENDS_PHRASE
                    for m in range(here, count):
                        mentions[m]["flags"] |= extra
            for m in range(before, count):
                mention = mentions[m]
                if longest <= reach or m < longest_at:
                    mention["flags"] |= NESTED
                after = first + (1 if mention["flags"] & DEFINED else mention["words"])
                for step in range(2):
                    left, right = first - 1 - step, after + step
                    known = left >= begin and not words[U(left + 1)]["flags"] & NEW_SENTENCE
                    mention["neighbours"][step] = min(stems[U(left)], 0xFFFF) if known else 0
                    known = right < stop and not words[U(right)]["flags"] & NEW_SENTENCE
                    mention["neighbours"][2 + step] = min(stems[U(right)], 0xFFFF) if known else 0
            if longest > reach:
                reach = longest
                if reach + 1 < stop and _abbreviates(words, reach + 1, stop, first):
                    for m in range(longest_at, min(count, longest_at + _MAX_DEFINITIONS - defined)):
                        short_forms[defined], long_forms[defined] = words[reach + 1]["word"], m
                        defined += 1
        found.indptr[text // 2 + 1] = count
    return count < len(mentions)


@kernel
def _abbreviates(words: np.ndarray, at: int, stop: int, first: int) -> bool:
    """Whether "long form (LF)" stands here: one bracketed word in capitals, of the same initial."""
    short = words[at]
    return (
        short["flags"] & (BRACKET | CAPITALS) == BRACKET | CAPITALS
        and short["value"] == words[first]["value"]
        and short["end"] - short["start"] > 1
        and (at + 1 == stop or words[at + 1]["flags"] & (PAUSE | STOP) != 0)
    )
