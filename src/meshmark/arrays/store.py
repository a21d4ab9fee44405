"""Saving plain arrays, and dataclasses of them. Nothing read back here can run code."""

import io
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Self, get_args, get_type_hints
from zipfile import BadZipFile, ZipFile

import numpy as np

from meshmark.arrays.sparse import Rows
from meshmark.errors import MeshmarkError
from meshmark.files.atomic import atomic_file

ARRAYS = "arrays.npz"
_PARTS = ("lengths", "columns", "values")


class Stored:
    """For dataclasses whose fields are arrays, numbers, `Rows`, or other `Stored` or None."""

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / ARRAYS, **self.arrays())

    @classmethod
    def load(cls, folder: Path, settings: Any = None) -> Self:
        return cls.from_arrays(unpack_arrays(folder / ARRAYS))

    def arrays(self, prefix: str = "") -> dict[str, Any]:
        arrays: dict[str, Any] = {}
        for field in fields(self):  # type: ignore[arg-type]
            name, value = prefix + field.name, getattr(self, field.name)
            if isinstance(value, Stored):
                arrays |= value.arrays(f"{name}.")
            elif value is not None:
                arrays |= flattened(name, value) if isinstance(value, Rows) else {name: value}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        kinds = get_type_hints(cls)
        values = []
        for field in fields(cls):  # type: ignore[arg-type]
            name, kind = prefix + field.name, kinds[field.name]
            if optional := get_args(kind):
                is_there = any(key.startswith(f"{name}.") for key in arrays)
                values.append(optional[0].from_arrays(arrays, f"{name}.") if is_there else None)
            elif issubclass(kind, Stored):
                values.append(kind.from_arrays(arrays, f"{name}."))
            elif kind is Rows:
                values.append(rows_in(arrays, name))
            else:
                values.append(arrays[name] if kind is np.ndarray else kind(arrays[name]))
        return cls(*values)


def flattened(name: str, rows: Rows) -> dict[str, np.ndarray]:
    # Lengths compress far better than running totals.
    parts = np.diff(rows.indptr).astype(np.int32), rows.columns, rows.values
    return {f"{name}.{part}": array for part, array in zip(_PARTS, parts, strict=True)}


def rows_in(arrays: Mapping[str, np.ndarray], name: str) -> Rows:
    return Rows.from_lengths(*(arrays[f"{name}.{part}"] for part in _PARTS))


def unpack_arrays(path: Path) -> dict[str, np.ndarray]:
    """As `np.load`, but inflating each array in one call, during which other threads can run."""
    with ZipFile(path) as archive:
        return {
            name.removesuffix(".npy"): _as_array(archive.read(name)) for name in archive.namelist()
        }


def _as_array(content: bytes) -> np.ndarray:
    """One copy, made without the GIL. An array of objects, which would be a pickle, is refused."""
    stream = io.BytesIO(content)
    if np.lib.format.read_magic(stream) != (1, 0):
        return np.load(io.BytesIO(content), allow_pickle=False)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    flat = np.frombuffer(content, dtype, offset=stream.tell()).copy()
    return flat.reshape(shape, order="F" if is_fortran else "C")


def write_checkpoint(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic_file(path) as stream:
        np.savez(stream, **arrays)


def read_checkpoint(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (BadZipFile, ValueError, EOFError) as error:
        raise MeshmarkError(f"cannot resume: {error}. Delete {path} to start again") from None
