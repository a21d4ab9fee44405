"""What a run over a folder wrote, so that the next neither redoes it nor overwrites an edit."""

import hashlib
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from meshmark.errors import InputError
from meshmark.files import fastjson
from meshmark.files.atomic import atomic_file
from meshmark.jobs.resuming import digest

RECEIPTS = ".meshmark"  # the folder
DRAFTS = f"{RECEIPTS}/.drafts"
STALE = ".meshmark-stale"  # ends the name of an output whose input no longer gives it


@dataclass
class Receipt:
    input: str = ""  # digests
    output: str = ""
    replaced: str = ""  # the output before, which is still there if the run was killed just then
    statuses: dict[str, int] = field(default_factory=dict)
    repeats: int = 0
    deleted: int = 0


def read_json(path: Path) -> dict[str, Any]:
    """Return a file's object, or an empty one if the file is missing or damaged."""
    try:
        return dict(fastjson.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


class Output:
    """One output file, with its receipt."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path, self._receipt_path = folder / name, folder / RECEIPTS / f"{name}.json"
        unique = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:16]
        self.draft = folder / DRAFTS / unique
        self._found = self._digest()
        self.receipt = self._read_receipt()

    def _digest(self) -> str:
        return digest(self.path) if self.path.exists() else ""

    def _read_receipt(self) -> Receipt:
        values = read_json(self._receipt_path)
        if "stamp" in values:  # release 0.2 kept only the size, and wrote the receipt last
            values["input"], size = values.pop("stamp")
            if self._found and (found := self.path.stat()).st_size == size:
                is_untouched = found.st_mtime_ns <= self._receipt_path.stat().st_mtime_ns
                values["output"] = self._found if is_untouched else ""
        return Receipt(**{k: v for k, v in values.items() if k in Receipt.__dataclass_fields__})

    def is_current(self, input: str) -> bool:
        """Whether the file is what the input with this digest gave."""
        return bool(self._found) and (input, self._found) == (
            self.receipt.input,
            self.receipt.output,
        )

    @property
    def is_foreign(self) -> bool:
        """Whether a file is there that is not as meshmark wrote it."""
        return self._found not in ("", self.receipt.output, self.receipt.replaced)

    def require_untouched(self, input: str) -> None:
        if self.is_foreign:
            outdated = (
                ", and its input has changed too" if self.receipt.input not in ("", input) else ""
            )
            advice = "move or delete it to have it written again"
            problem = f"it is not as meshmark wrote it{outdated}, so it was left alone; {advice}"
            raise InputError(self.path, problem)

    def publish(self, receipt: Receipt) -> None:
        """Put the draft in the file's place. The receipt goes first, so no output lacks one."""
        self._found = self._digest()  # indexing may have taken minutes
        self.require_untouched(receipt.input)
        receipt.output, receipt.replaced = digest(self.draft), self._found
        for path in (self.path, self._receipt_path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(self._receipt_path, tidy=False) as stream:
            stream.write(fastjson.dumps(asdict(receipt)))
        if self._found:
            shutil.copymode(self.path, self.draft)
        self.draft.replace(self.path)

    def retire(self) -> str:
        """Rename an output that its input no longer gives, and return a sentence that says so."""
        if not self._found or self.is_foreign:
            return ""
        stale = self.path.with_name(self.path.name + STALE)
        while stale.exists():
            stale = stale.with_name(stale.name + STALE)
        self.path.rename(stale)
        return f"; its earlier output is now {stale}"


def outputs_in(folder: Path) -> set[str]:
    """Return the names of the outputs that earlier runs left in a folder."""
    receipts = folder / RECEIPTS
    names = (path.relative_to(receipts).as_posix()[:-5] for path in receipts.rglob("*.json"))
    return {name for name in names if (folder / name).is_file()}
