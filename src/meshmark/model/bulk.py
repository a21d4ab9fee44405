"""Indexing a folder file by file, so that a run that was stopped goes on where it was.

Each input file has one output file, which appears whole or not at all.
"""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Unpack

from meshmark.article import Article, ResultCounts
from meshmark.errors import InputError, MeshmarkError, ModelError
from meshmark.files import fastjson
from meshmark.files.atomic import atomic_file
from meshmark.formats import output_for, write
from meshmark.formats.input import Columns, ReadOptions, log
from meshmark.formats.reading import MANIFEST, files_in, read_one
from meshmark.jobs.local import cores
from meshmark.jobs.progress import Progress, silent
from meshmark.jobs.resuming import digest, exclusive, input_files, sweep
from meshmark.jobs.workers import Processes, workers_at
from meshmark.model.choice import listed
from meshmark.model.indexer import Indexer, IndexOptions
from meshmark.model.receipts import DRAFTS, RECEIPTS, Output, Receipt, outputs_in, read_json


@dataclass
class Outcome:
    statuses: Counter[str] = field(default_factory=Counter)  # articles, those of earlier runs too
    indexed: int = 0  # files
    earlier: int = 0
    deleted: int = 0  # PMIDs that the files list as deleted
    repeats: int = 0  # articles with the PMID of an earlier one in their file
    failures: list[str] = field(default_factory=list)

    def add(self, receipt: Receipt, is_new: bool) -> None:
        self.statuses.update(receipt.statuses)
        self.deleted += receipt.deleted
        self.repeats += receipt.repeats
        self.earlier += not is_new
        self.indexed += is_new and bool(receipt.statuses)


class _Job(NamedTuple):
    indexer: Indexer
    reading: ReadOptions
    format: str
    full: bool
    options: IndexOptions


def index_folder(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    model: str | Path | None = None,
    format: str = "jsonl",
    full: bool = False,
    columns: Columns | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    **options: Unpack[IndexOptions],
) -> Outcome:
    """Index each file among `paths` into a file of its own in `folder`, and return the counts.

    A file that cannot be read is listed among the outcome's failures, and the rest go on. Calling
    it again does only what is left. The options are those of `read`, `write` and `Indexer`.
    """
    folder, output = Path(folder).absolute(), output_for(None, format)
    files = _named(input_files(paths, folder), output.extension)
    reading = ReadOptions(output.needs_records or full, dict(columns or {}), sheet, encoding)
    options |= {
        "keep": listed(options.get("keep", ())),
        "exclude": listed(options.get("exclude", ())),
    }
    # A process for each file that there is a core for; the cores left over go to their threads.
    threads = 1 if cluster else max(1, cores() // len(files))
    indexer = Indexer.load(model, threads=threads)
    list(indexer.index_all([], **options))  # refuses bad options before any work
    job = _Job(indexer, reading, output.name, full, options)
    outcome = Outcome()
    with workers_at(cluster) as remote:
        if folder.is_file() or (folder.is_dir() and not _ours(folder) and files_in(folder)):
            raise MeshmarkError(f"{folder} is not an empty folder, or one from an earlier run")
        (folder / RECEIPTS).mkdir(parents=True, exist_ok=True)
        with exclusive(folder / RECEIPTS / "lock", folder):
            _claim(folder, job)
            sweep(folder)
            shutil.rmtree(drafts := folder / DRAFTS, ignore_errors=True)
            drafts.mkdir()
            tasks = [partial(_index_file, job, folder, *file) for file in files]
            for done, result in enumerate((remote or Processes()).run(tasks, folder), 1):
                if isinstance(result, str):
                    outcome.failures.append(result)
                else:
                    outcome.add(*result)
                progress("Indexing files", done, len(tasks))
    if others := sorted(outputs_in(folder) - {name for *_, name in files}):
        log.warning(
            f"{folder} also holds the output of {len(others):,} files that are not among these "
            f"inputs, such as {others[0]}; this run has not brought them up to date"
        )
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
    return (folder / MANIFEST).is_file() and (folder / RECEIPTS).is_dir()


def _claim(folder: Path, job: _Job) -> None:
    """Record what makes this folder's output, or check it against what made the output so far."""
    settings = {**asdict(job.reading), **job.options, "format": job.format, "full": job.full}
    given = {k: v for k, v in settings.items() if v is not False and v not in (None, [], {})}
    own = fastjson.loads(fastjson.dumps({"model": job.indexer.identity} | given))
    if not files_in(folder):
        with atomic_file(folder / MANIFEST) as stream:
            stream.write(fastjson.indented(own))
    earlier = read_json(folder / MANIFEST)
    if changed := sorted(k for k in own | earlier if own.get(k) != earlier.get(k)):
        what = "model" if "model" in changed else f"setting of {', '.join(changed)}"
        raise MeshmarkError(f"{folder} holds the output of another {what}; write to a new folder")


def _index_file(
    job: _Job, folder: Path, path: Path, named: bool, name: str
) -> tuple[Receipt, bool] | str:
    """The file's receipt and whether it is new, or why it failed. A failure to write is raised."""
    try:
        output, content = Output(folder, name), digest(path)
        if output.is_current(content):
            return output.receipt, False
        output.require_untouched(content)
    except InputError as error:
        return str(error)
    try:
        receipt = _write_draft(job, path, named, output.draft)
        if receipt.statuses:
            output.publish(replace(receipt, input=content))
        elif retired := output.retire():
            return f"{path}: it no longer has any articles{retired}"
    except ModelError:
        raise
    except MeshmarkError as error:
        problem = str(error) if isinstance(error, InputError) else f"{path}: {error}"
        return problem + output.retire()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output.path)) from None
    return receipt, True


def _write_draft(job: _Job, path: Path, named: bool, draft: Path) -> Receipt:
    counts, deleted = ResultCounts(), 0

    def articles() -> Iterator[Article]:
        nonlocal deleted
        for item in read_one(path, job.reading, named):
            if isinstance(item, Article):
                yield item
            else:
                deleted += len(item.pmids)

    results = counts.count(job.indexer.index_all(articles(), **job.options))
    if (first := next(results, None)) is not None:
        write(chain([first], results), draft, job.format, full=job.full)
    return Receipt(statuses=dict(counts.statuses), repeats=counts.repeats, deleted=deleted)
