"""Indexing a folder file by file, so that a run that was stopped goes on where it was.

Each input file has one output file, which appears whole or not at all, and then a receipt.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Unpack

import orjson

from meshmark.article import Article, counting
from meshmark.errors import InputError, MeshmarkError, ModelError
from meshmark.files import atomic_file
from meshmark.formats import output_for, write
from meshmark.formats import source as formats
from meshmark.formats.reading import MANIFEST, files_in, read_one
from meshmark.jobs.local import cores
from meshmark.jobs.resuming import digest, exclusive, input_files, sweep
from meshmark.jobs.workers import Processes, workers_at
from meshmark.model import folder as layout
from meshmark.model.choice import listed
from meshmark.model.indexer import Indexer, Options
from meshmark.progress import Progress, silent

_RECEIPTS = ".meshmark"
_loading = Lock()


@dataclass
class Outcome:
    statuses: Counter[str] = field(default_factory=Counter)  # articles, those of earlier runs too
    indexed: int = 0  # files
    earlier: int = 0
    deleted: int = 0  # PMIDs that the files list as deleted
    failures: list[str] = field(default_factory=list)


class _Job(NamedTuple):
    model: Path | None
    identity: str
    threads: int
    reading: formats.Options
    format: str
    full: bool
    options: Options


def index_folder(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    model: str | Path | None = None,
    format: str = "jsonl",
    full: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> Outcome:
    """A file that cannot be read is listed among the failures, and the rest go on."""
    folder, output = Path(folder).absolute(), output_for(None, format)
    files = _named(input_files(paths, folder), output.extension)
    reading = formats.Options(output.needs_records or full, dict(columns or {}), sheet, encoding)
    options |= {
        "keep": listed(options.get("keep", ())),
        "exclude": listed(options.get("exclude", ())),
    }
    place = None if model is None else Path(model).absolute()
    # A process for each file that there is a core for; the cores left over go to their threads.
    threads = 1 if cluster else max(1, cores() // len(files))
    job = _Job(place, layout.identity(place), threads, reading, output.name, full, options)
    list(Indexer.load(model).index_all([], **options))  # refuses bad options before any work
    outcome = Outcome()
    with workers_at(cluster) as remote:
        if folder.is_file() or (folder.is_dir() and not _ours(folder) and files_in(folder)):
            raise MeshmarkError(f"{folder} is not an empty folder, or one from an earlier run")
        (folder / _RECEIPTS).mkdir(parents=True, exist_ok=True)
        with exclusive(folder / _RECEIPTS / "lock", folder):
            _claim(folder, job)
            sweep(folder)
            tasks = [partial(_index_file, job, folder, *file) for file in files]
            for done, result in enumerate((remote or Processes()).run(tasks, folder), 1):
                if isinstance(result, str):
                    outcome.failures.append(result)
                else:
                    outcome.statuses.update(result["statuses"])
                    outcome.deleted += result["deleted"]
                    outcome.earlier += result["earlier"]
                    outcome.indexed += bool(result["statuses"]) and not result["earlier"]
                progress("Indexing files", done, len(tasks))
    outcome.failures.sort()
    if not (outcome.statuses or outcome.failures):
        raise InputError(", ".join(map(str, paths)), "no articles found")
    return outcome


def _named(
    files: Iterable[tuple[Path, Path | None]], extension: str
) -> list[tuple[Path, bool, str]]:
    """Each file, whether the caller named it, and the name of its output."""
    taken: dict[str, Path] = {}
    named = []
    for path, inner in files:
        name = f"{(inner or Path(path.name)).as_posix()}{extension}"
        if (other := taken.setdefault(name.casefold(), path)) is not path:
            raise MeshmarkError(f"{other} and {path} would both be written to {name}")
        named.append((path, inner is None, name))
    return named


def _ours(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / _RECEIPTS).is_dir()


def _claim(folder: Path, job: _Job) -> None:
    """Record what makes this folder's output, or check it against what made the output so far."""
    settings = {**asdict(job.reading), **job.options, "format": job.format, "full": job.full}
    given = {k: v for k, v in settings.items() if v is not False and v not in (None, [], {})}
    own = orjson.loads(orjson.dumps({"model": job.identity} | given))
    if not files_in(folder):
        with atomic_file(folder / MANIFEST) as stream:
            stream.write(orjson.dumps(own, option=orjson.OPT_INDENT_2) + b"\n")
    earlier = _json(folder / MANIFEST)
    if changed := sorted(k for k in own | earlier if own.get(k) != earlier.get(k)):
        what = "model" if "model" in changed else f"setting of {', '.join(changed)}"
        raise MeshmarkError(f"{folder} holds the output of another {what}; write to a new folder")


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(orjson.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _index_file(job: _Job, folder: Path, path: Path, named: bool, name: str) -> Any:
    """The file's receipt, or why it failed. A failure to write ends the whole run instead."""
    target, receipt = folder / name, folder / _RECEIPTS / f"{name}.json"
    statuses: Counter[str] = Counter()
    deleted = 0

    def articles() -> Iterator[Article]:
        nonlocal deleted
        for item in read_one(path, job.reading, named):
            if isinstance(item, Article):
                yield item
            else:
                deleted += len(item.pmids)

    try:
        content, earlier = digest(path), _json(receipt)
        if target.is_file() and earlier.get("stamp") == [content, target.stat().st_size]:
            return earlier | {"earlier": True}
        with _loading:
            indexer = _indexer(job.model, job.identity, job.threads)
        results = counting(indexer.index_all(articles(), **job.options), statuses)
        if (first := next(results, None)) is None:
            return {"statuses": {}, "deleted": deleted, "earlier": False}
        for place in (target, receipt):
            place.parent.mkdir(parents=True, exist_ok=True)
        receipt.unlink(missing_ok=True)
        write(chain([first], results), target, job.format, full=job.full)
    except ModelError:
        raise
    except MeshmarkError as error:
        return str(error) if isinstance(error, InputError) else f"{path}: {error}"
    except OSError as error:
        raise OSError(error.errno, error.strerror, error.filename or str(target)) from None
    done = {"stamp": [content, target.stat().st_size], "statuses": statuses, "deleted": deleted}
    with atomic_file(receipt) as stream:
        stream.write(orjson.dumps(done))
    return done | {"earlier": False}


@lru_cache(maxsize=1)
def _indexer(model: Path | None, identity: str, threads: int) -> Indexer:
    indexer = Indexer.load(model, threads=threads)
    if layout.identity(model) != identity:
        raise ModelError(f"{layout.locate(model)} is not the model that this run started with")
    return indexer
