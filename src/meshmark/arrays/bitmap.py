"""An exact set of PMIDs or other whole numbers, at one bit a number: 5 MB for all of PubMed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from meshmark.arrays.store import Stored


@dataclass
class Bitmap(Stored):
    bits: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))

    def add(self, numbers: np.ndarray) -> None:
        if (room := int(numbers.max(initial=0)) // 8 + 1) > len(self.bits):
            self.bits = np.pad(self.bits, (0, room - len(self.bits)))
        np.bitwise_or.at(self.bits, numbers >> 3, (1 << (numbers & 7)).astype(np.uint8))

    def remove(self, numbers: np.ndarray) -> None:
        np.bitwise_and.at(self.bits, numbers >> 3, ~(1 << (numbers & 7)).astype(np.uint8))

    def has(self, numbers: np.ndarray) -> np.ndarray:
        places = numbers >> 3
        bits = self.bits.take(places, mode="clip") >> (numbers & 7) & 1
        return (bits == 1) & (places < len(self.bits))

    def latest(self, pmids: np.ndarray) -> np.ndarray:
        """Which of these records no later one replaces, when parts are given from last to first.

        0 stands for a record without a PMID, which nothing replaces.
        """
        last = np.zeros(len(pmids), np.bool_)
        last[len(pmids) - 1 - np.unique(pmids[::-1], return_index=True)[1]] = True
        last &= ~self.has(pmids)
        self.add(pmids)
        return last | (pmids == 0)


def pmid_numbers(pmids: Sequence[str]) -> np.ndarray:
    """0 for anything that is not a PMID."""
    return np.array([int(p) if p.isdecimal() and len(p) < 10 else 0 for p in pmids], np.int64)
