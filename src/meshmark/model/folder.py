"""The model folder's manifest, and the checks that the folder is whole.

Nothing here imports Numba, so that a model's vocabulary can be had quickly.
"""

import hashlib
import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from meshmark.arrays.bitmap import Bitmap
from meshmark.arrays.store import ARRAYS, unpack_arrays
from meshmark.errors import MeshmarkError, ModelError
from meshmark.files import fastjson
from meshmark.mesh import Vocabulary

FORMAT = 3  # `migration` knows how the earlier ones differ
BUNDLED = Path(__file__).parent.parent / "bundled"
MANIFEST, CARD, MESH, HEADINGS = "manifest.json", "README.md", "mesh", "headings.npz"
PMIDS = "pmids.npz"
_MAX_HEADINGS = 65_535  # a heading's number is stored in 16 bits


@dataclass
class Manifest:
    recipe: str
    stages: list[dict[str, Any]]  # as in the recipe then: a later release may change the recipe
    settings: dict[str, dict[str, Any]]
    mesh_year: int | None
    training: dict[str, Any]
    validation: dict[str, float]
    columns: dict[str, list[str]] = field(default_factory=dict)  # the features of each source


def locate(folder: str | Path | None) -> Path:
    return BUNDLED if folder is None else Path(folder)


class ModelLoader:
    """A model folder that is checked and unpacked in the background, as while Numba is imported."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder = locate(folder)
        pool = ThreadPoolExecutor(2)
        paths = (p for p in self.folder.glob(f"*/{ARRAYS}") if len([*p.parent.iterdir()]) == 1)
        self.manifest = pool.submit(read_manifest, self.folder)
        largest_first = sorted(paths, key=lambda path: -path.stat().st_size)
        self.arrays = {path.parent.name: pool.submit(unpack_arrays, path) for path in largest_first}
        pool.shutdown(wait=False)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Comes last, since it records a checksum of itself and of each file that is there."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CARD)
    files = {path.relative_to(folder).as_posix(): _checksum(path) for path in paths}
    content = {"meshmark_format": FORMAT, **asdict(manifest), "files": files}
    content["checksum"] = zlib.crc32(fastjson.dumps(content))
    (folder / MANIFEST).write_bytes(fastjson.indented(content))


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest and check every file against it."""
    if not (folder / MANIFEST).is_file():
        reason = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise ModelError(f"{folder} is not a model: {reason}")
    try:
        text = (folder / MANIFEST).read_bytes()
        content = fastjson.loads(text)
        version = int(content["meshmark_format"])
    except (ValueError, TypeError, KeyError):
        raise _damaged(folder, f"{MANIFEST} is not meshmark's, or cannot be read") from None
    if version > FORMAT:
        raise ModelError(
            f"{folder} is from a newer meshmark (model format {version}; this release reads up to "
            f"{FORMAT}): upgrade meshmark"
        )
    # From the file's own spelling, since JSON libraries differ in how they write numbers.
    checked = fastjson.minified(text).rpartition(b',"checksum":')[0] + b"}"
    if content.pop("checksum", None) != zlib.crc32(checked):
        raise _damaged(folder, f"{MANIFEST} has been changed")
    for name, checksum in content.pop("files").items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        if _checksum(folder / name) != checksum:
            raise _damaged(folder, f"{name} is cut short or changed")
    del content["meshmark_format"]
    return Manifest(**content)


def check_replaceable(folder: Path) -> None:
    """Refuse a place for a new model that holds anything but an earlier model's own files."""
    if not folder.exists():
        nearest = next(parent for parent in folder.absolute().parents if parent.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise ModelError(f"cannot write {folder}: {nearest} is not a writable folder")
        return
    if not folder.is_dir():
        raise ModelError(f"{folder} is a file; a model is a folder")
    try:
        own = {*fastjson.loads((folder / MANIFEST).read_bytes())["files"], MANIFEST, CARD}
    except (OSError, ValueError, TypeError, KeyError):
        own = set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name not in own and not path.is_dir():
            raise ModelError(f"{folder} holds {name}, which is no part of a model: choose another")


def check_size(vocabulary: Vocabulary) -> None:
    if len(vocabulary) > _MAX_HEADINGS:
        raise MeshmarkError(f"the vocabulary has over {_MAX_HEADINGS:,} descriptors")


def identity(folder: str | Path | None) -> str:
    """Return what differs between any two models, whose manifests have all checksums."""
    return hashlib.sha256((locate(folder) / MANIFEST).read_bytes()).hexdigest()[:32]


def read_pmids(folder: Path) -> Bitmap | None:
    """Those of the training articles, unless the model does not list them."""
    if not (folder / PMIDS).is_file():
        return None
    with np.load(folder / PMIDS, allow_pickle=False) as arrays:
        return Bitmap.from_arrays(arrays)


def load_vocabulary(folder: str | Path | None = None) -> Vocabulary:
    read_manifest(locate(folder))
    return Vocabulary.load(locate(folder) / MESH)


def load_training_frequency(folder: str | Path | None = None) -> np.ndarray:
    """Each heading's share of the training articles."""
    manifest = read_manifest(locate(folder))
    return read_headings(locate(folder))[0] / manifest.training["articles"]


def read_headings(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each heading, the training articles that had it, and whether it may be assigned."""
    with np.load(folder / HEADINGS, allow_pickle=False) as arrays:
        return arrays["articles"], arrays["indexable"]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _damaged(folder: Path, problem: str) -> ModelError:
    return ModelError(f"the model in {folder} is damaged: {problem}")
