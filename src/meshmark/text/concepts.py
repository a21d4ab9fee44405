"""Finding supplementary concepts in text, by a hash of the words of each of their terms.

A million terms would make too large a trie, so a bitmap says which runs of words may start one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed, U, mix, prefetch
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import Stored
from meshmark.mesh import Vocabulary
from meshmark.mesh.concepts import Concept, ConceptTable
from meshmark.mesh.renumbering import Renumbering
from meshmark.text.lexicon import UNKNOWN
from meshmark.text.stems import ENGLISH
from meshmark.text.terms import IN_TITLE, NESTED
from meshmark.text.tokens import BRACKET, CAPITALS, NEW_SENTENCE, NUMBER, PAUSE, SPACE, tokenize

CONCEPT_MENTION = np.dtype(
    [
        ("term", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("rarest", "i4"),  # the number of its rarest stem
        ("rivals", "u2"),  # the concepts that have the same term
        ("words", "u1"),
        ("repeats", "u1"),  # uses of the abbreviation that follows it in brackets
        ("flags", "u2"),
    ],
    align=True,
)
# Of a term and its mentions: it is the concept's name, or a term with "protein" and the like cut.
OF_NAME, SHORTENED = 1, 2
# Of a mention, beside NESTED and IN_TITLE.
HAS_NUMBER, IS_HEADING, IN_HEADING, BRACKETED, CONTINUED, IN_CAPITALS = 4, 16, 64, 128, 256, 512
PARTIAL = NESTED | IN_HEADING | CONTINUED  # such a mention is part of something else
_FLAG_BITS = 2
_LONGEST = 10  # tokens
_MOST_RIVALS = 24
_COMMON_STEMS = 3000  # in small letters, these are words rather than the symbols of genes
UNSEEN_STEM = 200_000
_PART = 50_000  # terms tokenized at once

_GENERIC = (
    r"proteins?|gene product|antigens?|cpd|compound|enzyme|peptide|transporter|channel|receptor"
    r"|transcription factor|microRNA|(?:long )?non-?coding RNA|lncRNA|herbal preparation"
)
_AFTER = re.compile(rf"(?:,? (?:{_GENERIC}))+$", re.I)
_BEFORE = re.compile(r"^(?:(?:long )?non-?coding RNA|lncRNA) |^(?:hsa|mmu|rno)-", re.I)
_GLOSS = re.compile(r" \([A-Za-z]{3}[^()]*\)")  # not the (1-42) of a fragment
_MICRO_RNA = re.compile(r"MIRN(?:LET)?-?(\d\w*)", re.I)


def spellings(concept: Concept, has_species: bool) -> dict[str, int]:
    """Return each way to write a concept, with its flags.

    An abstract says `TP53` or `p53`, where the concept is `TP53 protein, human`.
    """
    found: dict[str, int] = {}
    for term in (concept.name, *concept.terms):
        named = OF_NAME * (term is concept.name)
        term = term.rpartition(", ")[0] or term if has_species else term
        plain = _GLOSS.sub("", term)
        short = _BEFORE.sub("", _AFTER.sub("", plain))
        if not has_species and plain.count(", ") == 1:
            plain = " ".join(reversed(plain.split(", ")))
        for text in (term, plain):
            found.setdefault(text.lower(), named)
        if micro_rna := _MICRO_RNA.fullmatch(short):
            for prefix in ("mir", "mirna", "microrna"):
                found.setdefault(f"{prefix}-{micro_rna[1].lower()}", named | SHORTENED)
        else:
            found.setdefault(short.lower(), named | SHORTENED)
    return found


@dataclass
class ConceptTerms(Stored):
    table: ConceptTable
    openings: np.ndarray  # a bit for the hash of each term, and of each run of words that opens one
    terms: Rows  # a row for each bucket of hashes: their other bits, and a concept with its flags

    @classmethod
    def build(cls, concepts: Sequence[Concept], vocabulary: Vocabulary) -> Self:
        concepts = [c for c in concepts if not _is_descriptor(c.name, vocabulary)]
        concepts.sort(key=lambda concept: concept.name.lower())  # which makes the names compress
        table = ConceptTable.build(concepts, vocabulary)
        found = (
            (text, number << _FLAG_BITS | flags)
            for number, concept in enumerate(concepts)
            for text, flags in spellings(concept, table.species[number] >= 0).items()
        )
        openings = np.zeros(1 << (4 * len(table)).bit_length(), np.uint8)
        hashes, owners = _hashed(found, openings)
        # Of a concept's spellings with the same words, the first is kept.
        order = np.lexsort((owners >> _FLAG_BITS, hashes))
        hashes, owners = hashes[order], owners[order]
        is_new = np.append(True, (np.diff(hashes) != 0) | (np.diff(owners >> _FLAG_BITS) != 0))
        hashes, owners = hashes[is_new[: len(hashes)]], owners[is_new[: len(hashes)]]
        _, which, rivals = np.unique(hashes, return_inverse=True, return_counts=True)
        hashes, owners = (
            hashes[rivals[which] <= _MOST_RIVALS],
            owners[rivals[which] <= _MOST_RIVALS],
        )
        buckets = 1 << (len(hashes) // 4).bit_length()
        rows = (hashes >> U(32)).astype(np.int64) * buckets >> 32
        checks = (hashes & U(0xFFFFFFFF)).astype(np.uint32)
        return cls(
            table, openings, Rows.from_lengths(np.bincount(rows, minlength=buckets), checks, owners)
        )

    def remap(self, numbers: Renumbering) -> Self:
        """Concepts that have become descriptors are no longer looked for."""
        names = (name for _, name in self.table.ids_and_names())
        promoted = np.fromiter((_is_descriptor(name, numbers.new) for name in names), np.bool_)
        terms = self.terms.where(~promoted[self.owners])
        return replace(self, table=self.table.remap(numbers), terms=terms)

    @property
    def owners(self) -> np.ndarray:
        """The concept of each term."""
        return self.terms.values >> _FLAG_BITS

    def places_in(self, earlier: "ConceptTerms") -> tuple[np.ndarray, np.ndarray]:
        """Return the number that each concept and each term had in an earlier file, or -1."""
        numbers = {ui: n for n, (ui, _) in enumerate(earlier.table.ids_and_names())}
        concepts = np.array([numbers.get(ui, -1) for ui, _ in self.table.ids_and_names()], int)
        old = zip(earlier.owners.tolist(), earlier.terms.columns.tolist(), strict=True)
        places = {term: place for place, term in enumerate(old)}
        new = zip(concepts[self.owners].tolist(), self.terms.columns.tolist(), strict=True)
        return concepts, np.array([places.get(term, -1) for term in new], int)

    def find(self, tokens: Rows, headings: Rows, roles: np.ndarray) -> Rows:
        """Return each article's mentions of concepts, given its tokens and those of headings."""
        room = len(tokens.columns) // 4 + 64
        while True:
            indptr = np.zeros(tokens.height // 2 + 1, np.int64)
            found = Rows(indptr, np.empty(room, np.int32), np.empty(room, CONCEPT_MENTION))
            if _find(tokens, roles, self.openings, self.terms, found):
                _compare(found, headings)
                return Rows(indptr, found.columns[: indptr[-1]], found.values[: indptr[-1]].copy())
            room *= 4


def no_mentions(articles: int) -> Rows:
    indptr = np.zeros(articles + 1, np.int64)
    return Rows(indptr, np.empty(0, np.int32), np.empty(0, CONCEPT_MENTION))


def _is_descriptor(name: str, vocabulary: Vocabulary) -> bool:
    return vocabulary.find(name) is not None and not name.isupper()


def _hashed(
    found: Iterator[tuple[str, int]], openings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The hash and the owner of each term that is not too long. This fills `openings` too."""
    hashes, owners = [np.empty(0, U)], [np.empty(0, np.int32)]
    while part := list(islice(found, _PART)):
        own = _hash_terms(tokenize([text for text, _ in part]), openings)
        hashes.append(own[own != 0])
        owners.append(np.array([owner for _, owner in part], np.int32)[own != 0])
    return np.concatenate(hashes), np.concatenate(owners)


@kernel
def _hash_terms(tokens: Rows, openings: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(tokens.indptr) - 1, U)
    for term in range(len(hashes)):
        begin, stop = tokens.indptr[term], tokens.indptr[term + 1]
        for at in range(begin, stop if stop - begin <= _LONGEST else begin):
            word = tokens.values[at]["word"]
            hashes[term] = word if at == begin else mix(Signed(hashes[term]), Signed(word))
            bit = hashes[term] & U(8 * len(openings) - 1)
            openings[bit >> U(3)] |= np.uint8(1 << (bit & U(7)))
    return hashes


@kernel
def _find(tokens: Rows, roles: np.ndarray, openings: np.ndarray, terms: Rows, found: Rows) -> bool:
    """Fill `found`; false if it has too little room."""
    words, stems, mentions = tokens.values, tokens.columns, found.values
    mask, buckets = U(8 * len(openings) - 1), U(len(terms.indptr) - 1)
    count = 0
    for text in range(len(tokens.indptr) - 1):
        begin, stop = tokens.indptr[text], tokens.indptr[text + 1]
        reach = -1  # the last token of the mention that reaches furthest
        for first in range(begin, stop):
            soon = words[U(min(first + 8, stop - 1))]["word"]
            prefetch(openings, (soon & mask) >> U(3))
            opening = words[U(first)]["flags"]
            # Neither a small word nor the end of a symbol such as p21Cip1 starts a term.
            if roles[U(stems[U(first)])] == ENGLISH and not opening & CAPITALS:
                continue
            if opening & NUMBER and not opening & (SPACE | BRACKET):
                continue
            hashed, rarest, letters, shape = words[U(first)]["word"], 0, 0, 0
            before, longest, longest_at = count, -1, count
            for last in range(first, min(stop, first + _LONGEST)):
                word, stem = words[U(last)], stems[U(last)]
                if last > first:
                    if (
                        word["flags"] & NEW_SENTENCE
                        or word["flags"] & (PAUSE | SPACE) == PAUSE | SPACE
                    ):
                        break
                    hashed = mix(Signed(hashed), Signed(word["word"]))
                if not openings[(hashed & mask) >> U(3)] >> (hashed & U(7)) & 1:
                    break
                shape |= word["flags"] & (CAPITALS | NUMBER)
                if not word["flags"] & NUMBER:
                    letters += word["end"] - word["start"]
                    rarest = max(rarest, UNSEEN_STEM if stem == UNKNOWN else stem)
                if letters == 0 or word["end"] - words[U(first)]["start"] < 3:
                    continue
                is_word = last == first and not shape and rarest < _COMMON_STEMS
                here, bucket = count, (hashed >> U(32)) * buckets >> U(32)
                for term in range(U(terms.indptr[bucket]), U(terms.indptr[bucket + U(1)])):
                    owner = terms.values[term]
                    if terms.columns[term] != np.uint32(hashed) or (is_word and owner & SHORTENED):
                        continue
                    if count == len(mentions):
                        return False
                    found.columns[count] = owner >> _FLAG_BITS
                    mention = mentions[count]
                    mention["term"], mention["rarest"] = term, rarest
                    mention["start"], mention["end"] = words[U(first)]["start"], word["end"]
                    mention["words"] = last - first + 1
                    mention["flags"] = owner & (OF_NAME | SHORTENED)
                    count += 1
                if count > here:
                    longest, longest_at = last, here
                    flags = HAS_NUMBER * (shape & NUMBER != 0) + BRACKETED * (
                        opening & BRACKET != 0
                    )
                    flags += IN_CAPITALS * (shape & CAPITALS != 0)
                    repeats = _abbreviation_uses(words, last + 1, stop)
                    # The text's symbol is longer, as CD44v6 is than CD44.
                    if last + 1 < stop and words[U(last + 1)]["start"] == word["end"]:
                        flags += CONTINUED
                    if first > begin and words[U(first - 1)]["end"] == words[U(first)]["start"]:
                        flags |= CONTINUED
                    for m in range(here, count):
                        mentions[m]["flags"] |= flags + IN_TITLE * (text % 2 == 0)
                        mentions[m]["rivals"], mentions[m]["repeats"] = count - here, repeats
            for m in range(before, count if longest <= reach else longest_at):
                mentions[m]["flags"] |= NESTED
            reach = max(reach, longest)
        found.indptr[text // 2 + 1] = count
    return True


@kernel
def _abbreviation_uses(words: np.ndarray, at: int, stop: int) -> int:
    """How often an abbreviation that opens a bracket here comes again, in the next few pages."""
    uses = 0
    if at < stop and words[at]["flags"] & (BRACKET | CAPITALS) == BRACKET | CAPITALS:
        for later in range(at + 1, min(stop, at + 1000)):
            uses += words[later]["word"] == words[at]["word"]
    return min(uses, 255)


@kernel
def _compare(concepts: Rows, headings: Rows) -> None:
    """Flag the mentions that are a heading's too, or lie within one. Both are in text order."""
    for article in range(len(concepts.indptr) - 1):
        first, stop = headings.indptr[article], headings.indptr[article + 1]
        for c in range(concepts.indptr[article], concepts.indptr[article + 1]):
            own = concepts.values[c]
            for h in range(first, stop):
                other = headings.values[h]
                lag = Signed(other["flags"] & IN_TITLE) - Signed(own["flags"] & IN_TITLE)
                if lag < 0 or (lag == 0 and other["start"] > own["start"]):
                    break
                if lag > 0 or other["end"] <= own["start"]:
                    first += h == first
                elif other["end"] >= own["end"]:
                    is_same = other["start"] == own["start"] and other["end"] == own["end"]
                    own["flags"] |= IS_HEADING if is_same else IN_HEADING
