"""Training articles on disk, shuffled so that any number can be read back a shard at a time.

Articles are written as they come, in parts. Each part is sorted into buckets by a hash of the text,
and a shard is a run of buckets from every part: a random sample, whatever the order of the input.
"""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from meshmark.arrays.bitmap import Bitmap, pmid_numbers
from meshmark.arrays.sparse import Rows
from meshmark.arrays.store import read_checkpoint, write_checkpoint
from meshmark.article import LABEL_FIELDS, ONLY_PREDICTIONS, Article
from meshmark.errors import MeshmarkError
from meshmark.formats import parquet
from meshmark.formats.input import Deletion
from meshmark.jobs.progress import Progress
from meshmark.mesh import Vocabulary

_BUCKETS = 1024  # so there are at most this many shards
_PART = 32_768  # articles
_PART_CHARACTERS = 96 << 20
_USABLE, _UNLABELLED, _NO_TEXT, _VALIDATION, _DELETION, _PREDICTED = range(6)
_REASONS = {
    _UNLABELLED: "without known headings",
    _PREDICTED: ONLY_PREDICTIONS,
    _NO_TEXT: "without text",
    _VALIDATION: "also among the validation articles",
}


@dataclass
class Tally:
    """What could not be used."""

    skipped: Counter[str] = field(default_factory=Counter)  # articles, by reason
    unknown: Counter[str] = field(default_factory=Counter)  # headings that the vocabulary lacks


class Shard(NamedTuple):
    articles: list[Article]  # in the order of the input
    labels: Rows
    serials: np.ndarray  # tell them apart


@dataclass(frozen=True)
class Shards:
    folder: Path
    parts: int
    articles: int
    size: int  # the most in a shard, give or take chance
    digest: str  # of all that was written

    @classmethod
    def write(
        cls,
        items: Iterable[Article | Deletion],
        vocabulary: Vocabulary,
        folder: Path,
        size: int,
        tally: Tally,
        progress: Progress,
        what: str,
        validation: Sequence[Article] = (),
    ) -> Self:
        """Keep the articles with text and a known heading. Of those with one PMID, the last."""
        folder.mkdir(parents=True)
        writer = _Writer(folder, vocabulary, validation, tally)
        total = 0
        for item in items:
            writer.add(item)
            total += isinstance(item, Article)
            if total % 1000 == 1:
                progress(f"Reading the {what} articles", total, None)
        writer.flush()
        progress(f"Reading the {what} articles", total, total)
        usable = _settle(folder, writer.parts, tally)
        if not usable and not tally.skipped[_REASONS[_VALIDATION]]:
            unknown = ", ".join(repr(name) for name, _ in tally.unknown.most_common(3))
            cause = f" that the vocabulary knows (it lacks {unknown})" if unknown else ""
            if predicted := tally.skipped[ONLY_PREDICTIONS]:
                cause += f"; there are {predicted:,} {ONLY_PREDICTIONS}"
            raise MeshmarkError(
                f"none of the {total:,} {what} articles has text and MeSH headings{cause}"
            )
        return cls(folder, writer.parts, usable, size, writer.digest.hexdigest())

    def __len__(self) -> int:
        return min(max(1, -(-self.articles // self.size)), _BUCKETS)

    def read(self, number: int, headings: bool = False) -> Shard:
        """The articles have their own indexing, beside `labels`, only if `headings` asks for it."""
        wanted = range(*(n * _BUCKETS // len(self) for n in (number, number + 1)))
        current = Bitmap.from_arrays(read_checkpoint(self.folder / "current.npz"))
        table = pa.concat_batches(list(self._batches(wanted, headings)))
        table = table.filter(current.has(table["serial"].to_numpy())).sort_by("serial")
        columns = table["labels"].flatten().to_numpy().copy()
        lengths = table["labels"].value_lengths().to_numpy()
        labels = Rows.from_lengths(lengths, columns, np.ones(len(columns), np.float32))
        return Shard(parquet.to_articles(table), labels, table["serial"].to_numpy())

    def without(self, serials: np.ndarray) -> Self:
        """Take articles out, leaving the number of shards as it is."""
        current = Bitmap.from_arrays(read_checkpoint(self.folder / "current.npz"))
        current.remove(serials)
        write_checkpoint(self.folder / "current.npz", current.arrays())
        return replace(self, digest=hashlib.sha256(self.digest.encode() + serials.data).hexdigest())

    def _batches(self, buckets: range, headings: bool) -> Iterator[pa.RecordBatch]:
        for part in range(self.parts):
            with pa.OSFile(str(self.folder / f"{part}.arrow")) as file:
                reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
                present = np.frombuffer(reader.schema.metadata[b"buckets"], np.int16)
                own = np.flatnonzero((present >= buckets.start) & (present < buckets.stop))
                batches = [reader.get_batch(i) for i in own.tolist()]
                joined = pa.concat_batches(
                    [pa.RecordBatch.from_pylist([], reader.schema), *batches]
                )
            joined = joined.replace_schema_metadata()
            yield joined if headings else joined.drop_columns(["headings", *LABEL_FIELDS])


def fingerprints(articles: Sequence[Article], seed: int) -> np.ndarray:
    """Equal for copies of an article, which must not fall on both sides of a split."""
    hashes = [zlib.crc32(opening(a).encode(errors="replace"), seed) for a in articles]
    return np.array(hashes, np.int64)


def opening(article: Article) -> str:
    return f"{article.title}\n{article.abstract[:200]}".lower()


class _Writer:
    def __init__(
        self, folder: Path, vocabulary: Vocabulary, validation: Sequence[Article], tally: Tally
    ) -> None:
        self._folder, self._vocabulary, self._tally = folder, vocabulary, tally
        self._taken = {key for a in validation for key in (a.pmid, opening(a))} - {""}
        self.parts, self.digest = 0, hashlib.sha256()
        self._begin()

    def _begin(self) -> None:
        self._articles: list[Article] = []
        self._labels: list[list[int]] = []
        self._pmids: list[str] = []  # of every record and deletion, with its fate
        self._fates: list[int] = []
        self._characters = 0

    def add(self, item: Article | Deletion) -> None:
        if isinstance(item, Deletion):
            self._pmids += item.pmids
            self._fates += [_DELETION] * len(item.pmids)
        else:
            self._pmids.append(item.pmid)
            self._fates.append(self._keep(item))
        full = len(self._articles) == _PART or len(self._fates) > 8 * _PART
        if full or self._characters > _PART_CHARACTERS:
            self.flush()

    def _keep(self, article: Article) -> int:
        if article.has_only_predictions:
            return _PREDICTED
        article = article.without_predictions()
        vocabulary, known, numbers = self._vocabulary, [], set()
        for heading in article.headings:
            number = vocabulary.resolve(heading)
            if number is None:
                self._tally.unknown[heading.name or heading.ui] += 1
            elif vocabulary.descriptors[number].indexable:
                known.append(heading)
                numbers.add(number)
        if not known:
            return _UNLABELLED
        if not (article.title.strip() or article.abstract.strip()):
            return _NO_TEXT
        if self._taken and (article.pmid in self._taken or opening(article) in self._taken):
            return _VALIDATION
        self._articles.append(replace(article, id="", headings=tuple(known), record=None))
        self._labels.append(sorted(numbers))
        self._characters += len(article.title) + len(article.abstract)
        return _USABLE

    def flush(self) -> None:
        serials = self.parts * _PART + np.arange(len(self._articles))
        buckets = fingerprints(self._articles, 0) * _BUCKETS >> 32
        table = parquet.to_table(self._articles).append_column("serial", pa.array(serials))
        table = table.append_column("labels", pa.array(self._labels, pa.list_(pa.int32())))
        present, sizes = np.unique(buckets, return_counts=True)
        schema = table.schema.with_metadata({"buckets": present.astype(np.int16).tobytes()})
        table, path = table.take(np.argsort(buckets, kind="stable")), self._folder / str(self.parts)
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with (
            path.with_suffix(".arrow").open("wb") as file,
            pa.ipc.new_file(file, schema, options=options) as stream,
        ):
            for end, size in zip(np.cumsum(sizes).tolist(), sizes.tolist(), strict=True):
                stream.write_batch(table.slice(end - size, size).combine_chunks().to_batches()[0])
        events = {"pmids": pmid_numbers(self._pmids), "fates": np.array(self._fates, np.int8)}
        write_checkpoint(path.with_suffix(".npz"), events)
        for content in (path.with_suffix(".arrow").read_bytes(), *events.values()):
            self.digest.update(content)  # type: ignore[arg-type]
        self.parts += 1
        self._begin()


def _settle(folder: Path, parts: int, tally: Tally) -> int:
    """Mark the articles that no later record replaces, and give their number."""
    later, current, usable = Bitmap(), Bitmap(), 0
    for part in reversed(range(parts)):
        events = read_checkpoint(folder / f"{part}.npz")
        fates, last = events["fates"], later.latest(events["pmids"])
        counts = {reason: (fates[last] == fate).sum() for fate, reason in _REASONS.items()}
        counts["replaced by a later record, or deleted"] = (fates[~last] != _DELETION).sum()
        tally.skipped += Counter({reason: int(count) for reason, count in counts.items()})
        kept = np.flatnonzero(last[fates == _USABLE])
        current.add(part * _PART + kept)
        usable += len(kept)
    write_checkpoint(folder / "current.npz", current.arrays())
    return usable
