"""The headings that an article's authors name among their own keywords."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshmark.arrays.compiling import kernel
from meshmark.arrays.kernels import Signed
from meshmark.arrays.sparse import Rows, by_name, named_columns, names_of
from meshmark.evidence.base import Incremental, State, TrainingSet, VocabularyChange
from meshmark.text.analyzer import Batch
from meshmark.text.terms import EXACT, NESTED

_COLUMNS = named_columns("whole", "part", "nested", "exact", "any")


@dataclass
class Keywords(Incremental):
    """It learns nothing: the rankers decide what a keyword is worth."""

    @dataclass(frozen=True)
    class Settings:
        pass

    columns = names_of(_COLUMNS)

    headings: int

    @classmethod
    def partial_fit(cls, data: TrainingSet, settings: Settings, state: State) -> State:
        return state

    @classmethod
    def finalize(cls, data: TrainingSet, settings: Settings, *states: State) -> Self:
        return cls(len(data.vocabulary))

    def remap(self, change: VocabularyChange) -> Self:
        return type(self)(len(change.numbers.new))

    def score(self, batch: Batch, candidates: Rows) -> Rows:
        room = len(candidates.columns) + len(batch.keywords.columns)
        out = Rows.empty(len(batch), room, len(self.columns))
        named = out._replace(values=by_name(out.values, _COLUMNS))
        _scan(batch.keywords, candidates.indptr, candidates.columns, self.headings, named)
        return out.trimmed()


@kernel
def _scan(
    mentions: Rows, given_indptr: np.ndarray, given: np.ndarray, headings: int, out: Rows
) -> None:
    rows = np.full(headings, -1, np.int64)
    end = 0
    for article in range(len(given_indptr) - 1):
        start, own = end, range(mentions.indptr[article], mentions.indptr[article + 1])
        for i in range(given_indptr[article], given_indptr[article + 1]):
            out.columns[end], rows[given[i]] = given[i], end
            end += 1
        for m in own:
            heading, mention = mentions.columns[m], mentions.values[m]
            is_nested = mention["flags"] & NESTED != 0
            if rows[heading] < start and not is_nested:
                out.columns[end], rows[heading] = heading, end
                end += 1
            if rows[heading] >= start:
                features = out.values[rows[heading]]
                # Each keyword is read as a sentence, so a whole one has no word on either side.
                is_whole = mention["neighbours"][0] == mention["neighbours"][2] == 0
                features["whole"] = max(features["whole"], Signed(is_whole))
                features["part"] = max(features["part"], Signed(not (is_whole or is_nested)))
                features["nested"] = max(features["nested"], Signed(is_nested))
                features["exact"] = max(features["exact"], Signed(mention["flags"] & EXACT != 0))
        for row in range(start, end if len(own) else start):
            out.values[row]["any"] = 1
        out.indptr[article + 1] = end
