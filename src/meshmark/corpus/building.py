"""Building a corpus from any readable input, and adding updates to it."""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from meshmark.arrays.bitmap import Bitmap, pmid_numbers
from meshmark.arrays.store import read_checkpoint, write_checkpoint
from meshmark.corpus import staging
from meshmark.corpus.layout import Manifest, Selection
from meshmark.errors import InputError, MeshmarkError
from meshmark.files import fastjson
from meshmark.files.atomic import atomic_folder
from meshmark.formats.input import Columns, ReadOptions
from meshmark.formats.reading import MANIFEST
from meshmark.jobs.progress import Progress, silent
from meshmark.jobs.resuming import digest, exclusive, input_files
from meshmark.jobs.workers import Processes, Task, Workers, workers_at

_NLM_NAME = re.compile(r"pubmed\d\dn\d{4}")


@dataclass
class Built:
    manifest: Manifest
    added: int  # input files
    known: int  # those that the corpus already had
    left_out: Counter[str]  # records, by reason


class _Input(NamedTuple):
    path: Path
    named: bool
    digest: str


def build_corpus(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    selection: Selection | None = None,
    *,
    columns: Columns | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Built:
    """Add the files among `paths` to the corpus in `folder`, and return what that changed.

    Files that it has already are passed over, and a killed run resumes. The folder changes only
    once all are applied. `selection` filters and splits, and is by default the corpus's own.
    """
    folder = Path(folder).resolve()
    files = input_files(paths, folder)
    manifest = _opened(folder, selection)
    options = ReadOptions(False, columns or {}, sheet, encoding)
    work = folder.with_name(f"{folder.name}.meshmark-checkpoints")
    with workers_at(cluster) as remote:
        workers = remote or Processes()
        work.mkdir(parents=True, exist_ok=True)
        with exclusive(work / "lock", folder):
            manifest = _opened(folder, selection)  # again, now that no one else can change it
            new = _new_inputs(files, manifest, progress)
            rules = hashlib.sha256(repr((manifest.selection, options)).encode()).hexdigest()[:8]
            staged = [work / f"{given.digest}-{rules}" for given in new]
            tasks = [
                partial(staging.convert, given.path, given.named, options, manifest.selection, to)
                for given, to in zip(new, staged, strict=True)
                if not (to / staging.RECEIPT).exists()
            ]
            _run(workers, tasks, work, "Converting files", progress)
            left_out: Counter[str] = Counter()
            if new:
                sources = [{"name": _recorded(given.path), "digest": given.digest} for given in new]
                manifest = replace(manifest, sources=manifest.sources + sources)
                manifest = _commit(folder, manifest, staged, left_out, workers, work, progress)
    shutil.rmtree(work, ignore_errors=True)
    return Built(manifest, len(new), len(files) - len(new), +left_out)


def _opened(folder: Path, selection: Selection | None) -> Manifest:
    manifest = Manifest.load(folder)
    if folder.exists() and not folder.is_dir():
        raise MeshmarkError(f"{folder} is a file; a corpus is a folder")
    own = {*manifest.files, MANIFEST} if manifest else set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name not in own and not path.is_dir() and path.name != ".DS_Store":
            raise MeshmarkError(f"{folder} holds {name}, which is no part of a corpus")
    if manifest is None:
        return Manifest(selection or Selection())
    manifest.check_files(folder)
    if selection not in (None, manifest.selection):
        raise MeshmarkError(
            f"{folder} was built with other filters or splits; give none to update it, "
            "or build a new corpus"
        )
    return manifest


def _new_inputs(
    files: Sequence[tuple[Path, Path | None]], manifest: Manifest, progress: Progress
) -> list[_Input]:
    known = {source["digest"] for source in manifest.sources}
    names = {source["name"] for source in manifest.sources}
    newest = max(map(_nlm_name, names), default="")
    new = []
    for done, (path, inner) in enumerate(files, 1):
        found = _Input(path, inner is None, digest(path))
        progress("Looking for new files", done, len(files))
        if found.digest in known:
            continue
        if _recorded(path) in names:
            raise InputError(path, "it has changed since it was added; build a new corpus")
        if "" < _nlm_name(path) < newest:
            problem = f"it would undo the later {newest}; build a corpus with NLM's files in order"
            raise InputError(path, problem)
        newest = max(newest, _nlm_name(path))
        known.add(found.digest)
        new.append(found)
    return new


def _recorded(path: Path) -> str:
    """A path as JSON can hold it, though its name be in an older encoding."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _nlm_name(path: str | Path) -> str:
    return found[0] if (found := _NLM_NAME.match(Path(path).name)) else ""


def _commit(
    folder: Path,
    manifest: Manifest,
    staged: Sequence[Path],
    left_out: Counter[str],
    workers: Workers,
    work: Path,
    progress: Progress,
) -> Manifest:
    """Replace the folder by one with the current version of each record."""
    files: dict[str, int] = {}
    tasks = []
    next_folder = work / "next"
    shutil.rmtree(next_folder, ignore_errors=True)
    for split in manifest.selection.splits:
        (next_folder / split).mkdir(parents=True)
    for source, name, keep in _survivors(folder, manifest, staged, left_out):
        left_out["replaced by a later version, or deleted"] += int((~keep).sum())
        if keep.any():
            mask = None if keep.all() else work / f"mask-{len(files)}.npz"
            if mask:
                write_checkpoint(mask, {"keep": keep})
            files[name] = int(keep.sum())
            tasks.append(partial(staging.prune, source, mask, next_folder / name))
    if not files:
        reasons = "".join(f"; {count:,} {why}" for why, count in (+left_out).items())
        raise MeshmarkError(f"the corpus would have no articles{reasons}")
    _run(workers, tasks, work, "Applying later versions", progress)
    manifest = replace(manifest, revision=manifest.revision + 1, files=dict(sorted(files.items())))
    with atomic_folder(folder) as fresh:
        for name in files:
            (fresh / name).parent.mkdir(exist_ok=True)
            (next_folder / name).rename(fresh / name)
        manifest.save(fresh)
    return manifest


def _survivors(
    folder: Path, manifest: Manifest, staged: Sequence[Path], left_out: Counter[str]
) -> Iterator[tuple[Path, str, np.ndarray]]:
    """From the last file to the first: each one, its name in the corpus, and its current rows."""
    later = Bitmap()
    for age, place in enumerate(reversed(staged)):
        receipt = fastjson.loads((place / staging.RECEIPT).read_bytes())
        left_out.update(receipt["rejected"])
        for chunk in range(receipt["chunks"], 0, -1):
            events = read_checkpoint(place / f"{chunk}.npz")
            current = later.latest(events["pmids"])
            for number, split in enumerate(manifest.selection.splits):
                name = Path(split, f"{len(manifest.sources) - age:06}-{chunk:05}.parquet")
                keep = current[events["fates"] == number]
                yield place / f"{chunk}-{number}.parquet", name.as_posix(), keep
    for old in manifest.files:
        try:
            with (folder / old).open("rb") as stream:
                pmids = pq.ParquetFile(stream).read(["pmid"])["pmid"].to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise InputError(folder / old, f"the Parquet file is damaged ({error})") from None
        numbers = pmid_numbers(pmids)
        yield folder / old, old, ~later.has(numbers) | (numbers == 0)


def _run(
    workers: Workers, tasks: Sequence[Task[None]], work: Path, step: str, progress: Progress
) -> None:
    for done, _ in enumerate(workers.run(tasks, work), 1):
        progress(step, done, len(tasks))
