"""Telling English from other languages, which a model must not guess at."""

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import U
from meshmark.arrays.sparse import Rows
from meshmark.text.lexicon import UNKNOWN
from meshmark.text.stems import ENGLISH, FOREIGN
from meshmark.text.tokens import ACCENTED, CAPITALS, NUMBER, OTHER_SCRIPT

# With all of MeSH in it, a lexicon knows most words of any English title. A smaller one does not.
_FULL_LEXICON = 20_000


@kernel
def is_foreign(tokens: Rows, roles: np.ndarray) -> np.ndarray:
    """For each row of tokens, whether its script, function words and unknown words say so."""
    verdicts = np.zeros(len(tokens.indptr) - 1, np.bool_)
    for text in range(len(verdicts)):
        words = english = foreign = strange = latin = other = 0
        for i in range(U(tokens.indptr[text]), U(tokens.indptr[text + 1])):
            token, stem = tokens.values[i], U(tokens.columns[i])
            if token["flags"] & OTHER_SCRIPT:
                other += token["end"] - token["start"]
            elif not token["flags"] & NUMBER:
                latin += token["end"] - token["start"]
                words += 1
                english += roles[stem] == ENGLISH
                foreign += roles[stem] == FOREIGN
                strange += stem == UNKNOWN or token["flags"] & ACCENTED != 0
                # Capitals may be an abbreviation, unless the whole text is in them.
                if token["flags"] & CAPITALS and token["end"] - token["start"] < 6:
                    foreign -= roles[stem] == FOREIGN
                    strange -= stem == UNKNOWN
        if english >= 10 and 16 * english >= words:
            continue  # there is an abstract in English, if perhaps beside its translation
        if 2 * other > latin:
            verdicts[text] = True
        elif foreign > english:
            # "De novo" and "en bloc" are English, but come without other strange words.
            verdicts[text] = 6 * strange >= words or (foreign > 2 and strange > 0) or foreign > 5
        elif len(roles) >= _FULL_LEXICON and words > 1:
            verdicts[text] = 2 * strange > words and 5 * english < words
    return verdicts
