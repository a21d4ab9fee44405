"""Fetching MeSH and PubMed from NLM: checked, retried, and resumed where a transfer broke off."""

import gzip
import hashlib
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypeVar

import httpx

from meshmark.errors import MeshmarkError
from meshmark.jobs.progress import Progress, silent
from meshmark.jobs.resuming import exclusive

PUBMED = "https://ftp.ncbi.nlm.nih.gov/pubmed"
MESH = "https://nlmpubs.nlm.nih.gov/projects/mesh"

_ATTEMPTS = 5  # in a row that bring no further bytes
_LONGEST_WAIT = 60.0  # seconds
_LARGEST_FILE, _LARGEST_PAGE = 2 << 30, 16 << 20  # NLM's files have under 100 MB
_FILE_NAME = re.compile(r"pubmed\d\dn\d{4}\.xml\.gz")

Result = TypeVar("Result")


class _Missing(MeshmarkError):
    """The server has no such file."""


class _Again(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, problem: str, wait: float = 0.0) -> None:
        super().__init__(problem)
        self.wait = wait


@dataclass
class Downloaded:
    mesh: Path
    concepts: Path | None = None  # None if the server has none for that year
    fetched: list[Path] = field(default_factory=list)  # of PubMed's files
    present: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def download(
    folder: str | Path,
    *,
    newest: int | None = None,
    updates: bool = True,
    mesh_year: int | None = None,
    pubmed_url: str = PUBMED,
    mesh_url: str = MESH,
    progress: Progress = silent,
) -> Downloaded:
    """Put MeSH's files in `folder`, and PubMed's, or the `newest` of them, in its `pubmed`.

    A PubMed file that cannot be had is listed among the failures, and the rest go on.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # Ranges count the bytes as sent, so they must not be compressed a second time.
    headers = {"Accept-Encoding": "identity", "User-Agent": "meshmark"}
    client = httpx.Client(timeout=60, follow_redirects=True, headers=headers)
    with exclusive(folder / ".meshmark-lock", folder), client:
        parts = ("baseline", "updatefiles")[: 1 + updates] if newest != 0 else ()
        urls = [url for part in parts for url in _listed(client, pubmed_url.rstrip("/"), part)]
        urls = urls[-newest:] if newest else urls
        paths = [folder / "pubmed" / url.rpartition("/")[2] for url in urls]
        if paths:
            _check_year(paths[0])
            paths[0].parent.mkdir(exist_ok=True)
        progress("Fetching MeSH", 0, 1)
        places = _mesh_folders(mesh_url.rstrip("/"), mesh_year)
        if not (mesh := _first_found(client, places, "desc", folder)):
            raise MeshmarkError(f"{mesh_url} has no MeSH for {mesh_year or date.today().year}")
        same_year = [(url, year) for url, year in places if str(year) in mesh.name]
        done = Downloaded(mesh)
        try:
            done.concepts = _first_found(client, same_year, "supp", folder)
        except MeshmarkError as error:
            done.failures.append(str(error))
        progress("Fetching MeSH", 1, 1)
        in_a_row = 0
        for number, (url, path) in enumerate(zip(urls, paths, strict=True), 1):
            try:
                (done.fetched if _pubmed_file(client, url, path) else done.present).append(path)
                in_a_row = 0
            except MeshmarkError as error:
                done.failures.append(str(error))
                if (in_a_row := in_a_row + 1) == 3 and number < len(urls):
                    done.failures.append(f"gave up on the other {len(urls) - number:,} files")
                    break
            progress("Fetching PubMed", number, len(urls))
    return done


def _listed(client: httpx.Client, root: str, part: str) -> list[str]:
    names = sorted(set(_FILE_NAME.findall(_page(client, f"{root}/{part}/"))))
    if not names and part == "baseline":  # just after a new baseline there are no updates
        raise MeshmarkError(f"{root}/{part}/ lists no PubMed files")
    return [f"{root}/{part}/{name}" for name in names]


def _check_year(wanted: Path) -> None:
    for path in wanted.parent.glob("pubmed??n*.xml.gz"):
        if path.name[:8] != wanted.name[:8]:
            raise MeshmarkError(
                f"{path} is from another year's baseline, which NLM has replaced; "
                "download into another folder"
            )


def _mesh_folders(root: str, year: int | None) -> list[tuple[str, int]]:
    """Where to look, and for which year. Only the current one is in MESH_FILES."""
    now = date.today().year  # a year's MeSH appears late in the year before
    places = [("MESH_FILES", y) for y in ((year,) if year else (now + 1, now, now - 1))]
    if year:
        places.append(("1999-2010" if year <= 2010 else str(year), year))
    return [(f"{root}/{place}/xmlmesh", candidate) for place, candidate in places]


def _first_found(
    client: httpx.Client, places: list[tuple[str, int]], kind: str, folder: Path
) -> Path | None:
    for url, year in places:
        path = folder / f"{kind}{year}.gz"
        with suppress(_Missing):
            if not (path.exists() and _is_whole_gzip(path)):
                _file(client, f"{url}/{path.name}", path, _is_whole_gzip)
            return path
    return None


def _pubmed_file(client: httpx.Client, url: str, path: Path) -> bool:
    """Whether it had to be fetched."""

    def sound(file: Path) -> bool:
        # Asked for each time, since it may be the sum that arrived damaged.
        expected = _retried(f"{url}.md5", lambda: _checksum(client, f"{url}.md5"))
        with file.open("rb") as stream:
            md5 = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
        return md5.hexdigest() == expected

    if path.exists() and sound(path):
        return False
    _file(client, url, path, sound)
    return True


def _checksum(client: httpx.Client, url: str) -> str:
    if not (found := re.search(r"(?i)(?:^|=)\s*([0-9a-f]{32})\b", _text(client, url))):
        raise _Again("the reply holds no MD5 sum")
    return found[1].lower()


def _is_whole_gzip(path: Path) -> bool:
    try:
        with gzip.open(path) as stream:
            while stream.read(1 << 20):
                pass
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return False
    return path.stat().st_size > 0


def _file(client: httpx.Client, url: str, path: Path, sound: Callable[[Path], bool]) -> None:
    part = path.with_name(f".{path.name}.part")  # hidden, so that no reader takes it

    def attempt() -> None:
        _continue(client, url, part)
        if not sound(part):
            part.unlink()
            raise _Again("the file arrived damaged")

    _retried(url, attempt, lambda: _size(part))
    part.replace(path)


def _continue(client: httpx.Client, url: str, part: Path) -> None:
    have = _size(part)
    with client.stream("GET", url, headers={"Range": f"bytes={have}-"} if have else {}) as reply:
        if have and reply.status_code == 416:  # nothing is left; the check tells if it is whole
            return
        _check_status(reply, url)
        # NLM answers for a missing MeSH file with a web page, and status 200.
        if "html" in reply.headers.get("Content-Type", ""):
            raise _Missing(f"{url} is a web page, not the file")
        with part.open("ab" if reply.status_code == 206 else "wb") as stream:
            for block in reply.iter_raw():
                stream.write(block)
                if stream.tell() > _LARGEST_FILE:
                    part.unlink()
                    raise MeshmarkError(f"{url} is over the limit of {_LARGEST_FILE >> 30} GB")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _page(client: httpx.Client, url: str) -> str:
    return _retried(url, lambda: _text(client, url))


def _text(client: httpx.Client, url: str) -> str:
    content = bytearray()
    with client.stream("GET", url) as reply:
        _check_status(reply, url)
        for block in reply.iter_bytes():
            content += block
            if len(content) > _LARGEST_PAGE:
                raise MeshmarkError(f"{url} is over the limit of {_LARGEST_PAGE >> 20} MB")
    return content.decode(errors="replace")


def _check_status(reply: httpx.Response, url: str) -> None:
    problem = f"HTTP {reply.status_code}"
    if reply.status_code in (408, 429) or reply.is_server_error:
        asked = reply.headers.get("Retry-After", "")
        raise _Again(problem, float(asked) if asked.isdecimal() else 0.0)
    if not reply.is_success:
        kind = _Missing if reply.status_code == 404 else MeshmarkError
        raise kind(f"could not fetch {url}: {problem}")


def _retried(url: str, attempt: Callable[[], Result], got: Callable[[], int] = int) -> Result:
    """`got` gives the bytes so far: an attempt that got further than any before is not counted."""
    failures, furthest = 0, got()
    while True:
        try:
            return attempt()
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise MeshmarkError(f"{url} is not a web address ({error})") from None
        except (httpx.HTTPError, _Again) as error:
            failures = 0 if got() > furthest else failures + 1
            furthest = max(furthest, got())
            if failures == _ATTEMPTS:
                problem = str(error) or type(error).__name__
                raise MeshmarkError(f"could not fetch {url}: {problem}") from None
            wait = max(getattr(error, "wait", 0.0), 0.1 * 3**failures)
            time.sleep(min(wait, _LONGEST_WAIT))
