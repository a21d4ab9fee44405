"""Finding what a study's subjects lack, whom it left out, and ages that are not people's."""

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.text.stems import AGE, DAYS, ENGLISH, RANGE
from meshmark.text.tokens import BRACKET, NEW_SENTENCE, NUMBER, PAUSE, SET_ASIDE, SPACE

(
    WITHOUT, NON, NO, FREE, EXCLUDING, EXCLUDED, EXCLUSION, CRITERIA, WITH, OR, AND, OF, WAS, WE,
    HISTORY, FILLER, PERSON, CREATURE,
) = range(1, 19)  # fmt: skip
CUE_WORDS = {
    WITHOUT: "without",
    NON: "non",
    NO: "no",
    FREE: "free",
    EXCLUDING: "excluding except",
    EXCLUDED: "excluded ineligible",
    EXCLUSION: "exclusion",
    CRITERIA: "criteria",
    WITH: "with",
    OR: "or nor",
    AND: "and",
    OF: "of from",
    WAS: "was were are is",
    WE: "we",
    HISTORY: "history evidence signs known prior previous diagnosis",
    FILLER: "a an any the other those",
    PERSON: """patient patients man men woman women boy boys girl girls child children infant
        infants adult adults adolescent adolescents people persons participants subjects volunteers
        owner owners farmer farmers worker workers student students residents mother mothers""",
    CREATURE: """animal animals dog dogs puppy puppies bitch cat cats kitten kittens horse horses
        mare mares gelding stallion foal foals pony ponies cow cows cattle calf calves heifer
        heifers bull bulls sheep ewe ewes lamb lambs goat goats pig pigs piglet piglets sow sows
        mouse mice rat rats rabbit rabbits hamster hamsters ferret ferrets monkey monkeys macaque
        macaques baboon baboons chimpanzee chimpanzees bird birds chicken chickens chicks hens
        broilers parrot fish tree trees seedlings plants stands plantation plantations orchard
        forest""",
}
_SCOPE = 3  # words that a cue such as "without" reaches
_SUBJECT = 14  # tokens before "were excluded", or after "we excluded"
_NEAR = 8  # tokens between an age and whose it is


@kernel
def set_aside_negated(tokens: Rows, cues: np.ndarray, roles: np.ndarray) -> None:
    """Flag the tokens that are negated, given the cue that each token is, or 0."""
    words = tokens.values
    for text in range(len(tokens.indptr) - 1):
        begin, stop = tokens.indptr[text], tokens.indptr[text + 1]
        for at in range(begin, stop):
            cue = cues[U(at)]
            if cue == 0 or cue > EXCLUSION:
                continue
            before, after = cues[at - 1] * (at > begin), cues[min(at + 1, stop - 1)]
            if cue == WITHOUT and not _has_both(cues, words, begin, at):
                _negate_phrase(tokens, cues, roles, at + 1, stop)
            elif cue == NON and at + 1 < stop and not words[at + 1]["flags"] & PAUSE:
                words[at + 1]["flags"] |= SET_ASIDE
            elif (cue == NO and after == HISTORY) or (cue == FREE and after == OF):
                _negate_phrase(tokens, cues, roles, at + 1, stop)
            elif cue == EXCLUDING or (cue == EXCLUDED and before == WE):
                _negate_clause(words, at + 1, min(stop, at + _SUBJECT), True)
            elif cue == EXCLUSION and after == CRITERIA:
                _negate_clause(words, at + 2, stop, False)
            elif cue == EXCLUDED and before == WAS:
                first = at - 1
                while (
                    first > max(begin, at - _SUBJECT) and not words[first]["flags"] & NEW_SENTENCE
                ):
                    first -= 1
                for i in range(first, at - 1):
                    words[i]["flags"] |= SET_ASIDE


@kernel
def _has_both(cues: np.ndarray, words: np.ndarray, begin: int, at: int) -> bool:
    """Whether this is "with or without", or "with (n = 20) and 30 without"."""
    for i in range(at - 1, max(begin, at - 8) - 1, -1):
        if cues[i] == WITH:
            return i == at - 1 or cues[i + 1] in (OR, AND) or words[i + 1]["flags"] & BRACKET != 0
    return False


@kernel
def _negate_phrase(tokens: Rows, cues: np.ndarray, roles: np.ndarray, at: int, stop: int) -> None:
    """Set aside a noun phrase, and the others of a list that ends with "or"."""
    count = 0
    for i in range(at, min(stop, at + _SUBJECT)):
        flags, cue = tokens.values[i]["flags"], cues[i]
        if flags & (NEW_SENTENCE | BRACKET):
            return
        if flags & (PAUSE | SPACE) == PAUSE | SPACE:
            if not _is_in_list(tokens, cues, roles, i, stop):
                return
            count = 0
        if cue == OR:
            count = 0
        elif count == 0 and cue in (OF, HISTORY, FILLER):
            continue
        elif count >= _SCOPE or roles[U(tokens.columns[i])] == ENGLISH:
            return
        else:
            tokens.values[i]["flags"] |= SET_ASIDE
            count += not flags & NUMBER


@kernel
def _is_in_list(tokens: Rows, cues: np.ndarray, roles: np.ndarray, at: int, stop: int) -> bool:
    for i in range(at, min(stop, at + _NEAR)):
        if roles[U(tokens.columns[i])] == ENGLISH or tokens.values[i]["flags"] & NEW_SENTENCE:
            return cues[i] == OR
    return False


@kernel
def _negate_clause(words: np.ndarray, at: int, stop: int, ends_at_comma: bool) -> None:
    for i in range(at, stop):
        flags = words[i]["flags"]
        if flags & NEW_SENTENCE or (ends_at_comma and flags & (PAUSE | SPACE) == PAUSE | SPACE):
            return
        words[i]["flags"] |= SET_ASIDE


@kernel
def set_aside_other_ages(tokens: Rows, cues: np.ndarray, roles: np.ndarray) -> None:
    """Flag the numbers and units near "aged" or "old", where the subject is not a person."""
    words = tokens.values
    for text in range(len(tokens.indptr) - 1):
        begin, stop = tokens.indptr[text], tokens.indptr[text + 1]
        creatures = people = 0
        for at in range(begin, stop):
            creatures += cues[U(at)] == CREATURE
            people += cues[U(at)] == PERSON
        for at in range(begin, stop if creatures else begin):
            if roles[U(tokens.columns[at])] != AGE:
                continue
            subject = CREATURE if people == 0 else 0
            for step in range(1, _NEAR):
                for i in (at + step, at - step):
                    if subject == 0 and begin <= i < stop and cues[i] >= PERSON:
                        subject = cues[i]
            for i in range(max(begin, at - 4), min(stop, at + _NEAR) if subject == CREATURE else 0):
                role = roles[U(tokens.columns[i])]
                is_age = words[i]["flags"] & NUMBER or AGE < role <= DAYS or role == RANGE
                words[i]["flags"] |= SET_ASIDE * (is_age != 0)
