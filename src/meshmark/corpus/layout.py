"""A corpus folder: Parquet files that hold the current version of each record, and a manifest."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from meshmark.errors import InputError, MeshmarkError
from meshmark.files import fastjson
from meshmark.formats.reading import MANIFEST

FORMAT = 2  # its files may be of any format up to this one
METHODS = ("manual", "curated", "automated")
_MARK = "meshmark_corpus_format"


@dataclass(frozen=True)
class Selection:
    """Which records a corpus takes, and how it splits them. Its updates follow the same rules."""

    first_year: int | None = None
    last_year: int | None = None
    methods: tuple[str, ...] = ()  # all if empty; a record that names none counts as manual
    labelled: bool = False  # only records with MeSH headings
    valid_share: float = 0.0  # a split by a hash of the PMID, or else of the text
    test_share: float = 0.0
    valid_from: int | None = None  # a split by year of publication
    test_from: int | None = None

    def __post_init__(self) -> None:
        shares = self.valid_share, self.test_share
        if not set(self.methods) <= set(METHODS):
            raise MeshmarkError(f"the indexing methods are {', '.join(METHODS)}")
        if (self.first_year or 0) > (self.last_year or 9999):
            raise MeshmarkError("the first year is after the last")
        if any(shares) and self.by_date:
            raise MeshmarkError("split by share or by year, not both")
        if not (min(shares) >= 0 and sum(shares) < 1):
            raise MeshmarkError(
                "the shares must be fractions that leave some to train on, such as 0.01"
            )
        if (self.valid_from or 0) >= (self.test_from or 10_000):
            raise MeshmarkError("validation must start before the test")

    @property
    def by_date(self) -> bool:
        return bool(self.valid_from or self.test_from)

    @property
    def splits(self) -> tuple[str, ...]:
        """The subfolders. A corpus that is not split has its files at the top."""
        valid = ("valid",) * bool(self.valid_share or self.valid_from)
        test = ("test",) * bool(self.test_share or self.test_from)
        return ("train", *valid, *test) if valid or test else ("",)


@dataclass
class Manifest:
    selection: Selection
    revision: int = 0  # goes up with each update
    sources: list[dict[str, str]] = field(default_factory=list)  # name and digest, as applied
    files: dict[str, int] = field(default_factory=dict)  # the records in each

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None if the folder is no corpus."""
        if not (folder / MANIFEST).is_file():
            return None
        try:
            content: dict[str, Any] = fastjson.loads((folder / MANIFEST).read_bytes())
            if _MARK not in content:
                return None
            if (version := content.pop(_MARK)) > FORMAT:
                raise InputError(folder, f"this is a corpus of format {version}: upgrade meshmark")
            rules = content.pop("selection")
            return cls(Selection(**rules | {"methods": tuple(rules["methods"])}), **content)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(folder / MANIFEST, f"the manifest is damaged ({error})") from None

    def save(self, folder: Path) -> None:
        content = {_MARK: FORMAT, **asdict(self)}
        (folder / MANIFEST).write_bytes(fastjson.indented(content))

    def records(self, split: str) -> int:
        return sum(n for name, n in self.files.items() if name.rpartition("/")[0] == split)

    def check_files(self, folder: Path) -> None:
        for name in self.files:
            if (
                Path(name).is_absolute()
                or ".." in Path(name).parts
                or not (folder / name).is_file()
            ):
                raise InputError(folder, f"the corpus has lost its file {name}")


def split_paths(paths: Iterable[str | Path], split: str) -> list[str]:
    """The paths, with each corpus that is split standing for this part of it alone.

    So a model is never trained on its test articles, nor scored on those that it was trained on.
    """
    chosen = []
    for path in map(str, paths):
        manifest = Manifest.load(Path(path))
        if manifest:
            manifest.check_files(Path(path))
        if manifest is None or manifest.selection.splits == ("",):
            chosen.append(path)
        elif manifest.records(split):
            chosen.append(str(Path(path, split)))
        else:
            raise InputError(path, f"the corpus has no {split} articles; name one of its folders")
    return chosen


def valid_parts(paths: Iterable[Path]) -> list[str]:
    """The validation articles that any corpora among the paths have set aside."""
    return [str(p / "valid") for p in paths if (m := Manifest.load(p)) and m.records("valid")]
