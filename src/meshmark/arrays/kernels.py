"""Small numeric routines that the other parts share."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from meshmark.arrays.compiling import kernel
from meshmark.arrays.sparse import Rows

# Numba checks every signed index for wrapping around; hot loops cast theirs to avoid that.
# Mixing the two kinds would give a float. To mypy, both are as good as int.
U: Any = np.uint64
Signed: Any = np.int64

_VALUE_BITS = U(24)
_VALUE_MASK = U((1 << 24) - 1)


_instruction: Any = intrinsic  # to mypy, its first argument would be one to pass


@_instruction
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """In a kernel, start to load `array.flat[index]`, which may be out of bounds.

    A model is far larger than the processor's cache, and most kernels would otherwise wait for it.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = context.cast(builder, arguments[1], index, numba.intp)
        address = builder.bitcast(builder.gep(data, [place]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return numba.void(array, index), generate


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -80)))


def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log((probabilities + 1e-4) / (1 - probabilities + 1e-4))


@kernel
def mix(first: int, second: int) -> np.uint64:
    """A hash of two numbers. Stored models hold its results, so it can never change."""
    h = (U(first) + U(1)) * U(0x9E3779B97F4A7C15) + U(second) * U(0xC2B2AE3D27D4EB4F)
    h = (h ^ (h >> U(32))) * U(0xD6E8FEB86659FD93)
    return h ^ (h >> U(29))


def pack(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Entries for `hash_table`: the top 40 bits of a hash with a 24-bit value."""
    return np.sort(hashes & ~_VALUE_MASK | values.astype(U))


def unpack(entries: np.ndarray) -> np.ndarray:
    """The values."""
    return (entries & _VALUE_MASK).astype(np.int64)


@kernel
def hash_table(entries: np.ndarray) -> np.ndarray:
    size = 8
    while 2 * size < 3 * len(entries):
        size *= 2
    table = np.zeros(size, U)
    mask = U(size - 1)
    for entry in entries:
        slot = (entry >> _VALUE_BITS) & mask
        while table[slot]:
            slot = (slot + U(1)) & mask
        table[slot] = entry
    return table


@kernel
def find(table: np.ndarray, hashed: np.uint64) -> int:
    """The value stored for a hash, or -1."""
    mask = U(len(table) - 1)
    key = hashed >> _VALUE_BITS
    slot = key & mask
    while table[slot]:
        if table[slot] >> _VALUE_BITS == key:
            return Signed(table[slot] & _VALUE_MASK)
        slot = (slot + U(1)) & mask
    return -1


@kernel
def find_all(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    values = np.empty(len(hashes), np.int64)
    for i in range(len(hashes)):
        values[i] = find(table, hashes[i])
    return values


@kernel
def expect(table: np.ndarray, hashed: np.uint64) -> None:
    """Start to load what `find` will read."""
    prefetch(table, hashed >> _VALUE_BITS & U(len(table) - 1))


@kernel
def mix_all(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(first), U)
    for i in range(len(first)):
        hashes[i] = mix(Signed(first[i]), Signed(second[i]))
    return hashes


@kernel
def bracket(values: np.ndarray, count: int, k: int) -> tuple[np.float32, np.float32]:
    """A level that the `k` largest of the first `count` values reach, and one that no more exceed.

    They differ only where values tie for the last place.
    Bisection counts with vector instructions, which beats sorting at these sizes.
    """
    low, high = np.float32(1e30), np.float32(-1e30)
    for i in range(U(count)):
        low, high = min(low, values[i]), max(high, values[i])
    if count <= k:
        return low, low - np.float32(1)
    for _ in range(24):
        middle = (low + high) * np.float32(0.5)
        above = 0
        for i in range(U(count)):
            above += values[i] > middle
        if above == k:
            return middle, middle
        if above > k:
            low = middle
        else:
            high = middle
    return low, high


@kernel
def cutoff(values: np.ndarray, count: int, k: int) -> np.float32:
    """A level that at most `k` of the first `count` values exceed."""
    return bracket(values, count, k)[1]


@kernel
def strongest(rows: Rows, k: int) -> np.ndarray:
    """Marks at most the `k` largest values of each row; several that tie for last place all go."""
    keep = np.empty(len(rows.values), np.bool_)
    for row in range(len(rows.indptr) - 1):
        start, end = rows.indptr[row], rows.indptr[row + 1]
        values = rows.values[start:end]
        keep[start:end] = values > cutoff(values, end - start, k)
    return keep
