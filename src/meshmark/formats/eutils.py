"""Articles fetched by PMID through NCBI's E-utilities."""

import io
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from meshmark.article import Article
from meshmark.errors import InputError, MeshmarkError
from meshmark.files.streams import open_bytes, peek
from meshmark.formats import fields, recognise
from meshmark.formats.input import HEAD, InputFile, NotArticles, ReadOptions, log

if TYPE_CHECKING:
    import httpx

EUTILS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"

_BATCH = 200
_ATTEMPTS = 4
_LONGEST_WAIT = 60.0  # seconds
_PASSING = re.compile(r"try (?:it )?again|temporar|time[d -]*out|proxy_stream|backend failed", re.I)
_SEPARATORS = re.compile(r"[\s,;\"]+")


class _Pace:
    """NCBI counts requests by address, so all threads share one of these."""

    def __init__(self) -> None:
        self._lock, self._next = threading.Lock(), 0.0

    def post(self, client: "httpx.Client", url: str, form: dict[str, str]) -> "httpx.Response":
        with self._lock:
            time.sleep(max(0.0, self._next - time.monotonic()))
            try:
                return client.post(url, data=form)
            finally:  # from the reply, since requests that are sent evenly may arrive bunched
                self._next = time.monotonic() + (1 / 10 if "api_key" in form else 1 / 3)


_pace = _Pace()


def listed_pmids(items: Iterable[str]) -> list[str]:
    """The PMIDs in lists such as "123,456", and in files of them such as PubMed saves."""
    found = []
    for item in items:
        text, name = item, "--pmid"
        if not re.fullmatch(r"[\d\s,;]+", item) and Path(item).exists():
            with open_bytes(Path(item)) as stream:
                text, name = (
                    "".join(InputFile(item, *peek(stream, HEAD), ReadOptions()).chunks()),
                    item,
                )
        words = _SEPARATORS.split(re.sub(r"(?i)\bpmids?:?", " ", text))
        for word in filter(None, words):
            if not fields.pmid(word):
                raise InputError(name, f"{word[:40]!r} is not a PMID or a file of PMIDs")
            found.append(fields.pmid(word))
        if not any(words):
            raise InputError(name, "no PMIDs found")
    return found


def fetch(
    pmids: Iterable[str | int],
    *,
    api_key: str | None = None,
    email: str | None = None,
    url: str | None = None,
    keep_records: bool = True,
) -> Iterator[Article]:
    """One article for each PMID, in order. One that PubMed lacks comes back without text.

    The options default to NCBI_API_KEY, NCBI_EMAIL and MESHMARK_EUTILS_URL in the environment.
    """
    import httpx

    wanted = []
    for pmid in map(str, pmids):
        if not fields.pmid(pmid):
            raise MeshmarkError(f"{pmid!r} is not a PMID")
        wanted.append(fields.pmid(pmid))
    url = f"{(url or os.environ.get('MESHMARK_EUTILS_URL') or EUTILS).rstrip('/')}/efetch.fcgi"
    given = {
        "api_key": api_key or os.environ.get("NCBI_API_KEY"),
        "email": email or os.environ.get("NCBI_EMAIL"),
    }
    form = {"db": "pubmed", "retmode": "xml", "tool": "meshmark"}
    form |= {key: value for key, value in given.items() if value}
    with httpx.Client(timeout=60) as client:
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            ids = ",".join(dict.fromkeys(batch))
            found = _request(client, url, form | {"id": ids}, keep_records)
            if missing := [pmid for pmid in batch if pmid not in found]:
                log.warning(f"PubMed has no record for {', '.join(missing)}")
            yield from (replace(found.get(pmid) or Article(pmid=pmid), id=pmid) for pmid in batch)


def _request(
    client: "httpx.Client", url: str, form: dict[str, str], keep_records: bool
) -> dict[str, Article]:
    """The articles by PMID. A passing outage can come with any status, and is waited out."""
    import httpx

    wait = 0.0
    for attempt in range(_ATTEMPTS):
        time.sleep(wait)
        wait = 2**attempt / 2
        try:
            reply = _pace.post(client, url, form)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise MeshmarkError(f"{url} is not a web address ({error})") from None
        except httpx.HTTPError as error:
            problem = str(error) or type(error).__name__
            continue
        refusal = re.search(rb"<ERROR>([^<]*)", reply.content[:2000])
        if reply.is_success and not refusal:
            content = reply.content
            file = InputFile(
                "the reply", content[:HEAD], io.BytesIO(content), ReadOptions(keep_records)
            )
            try:
                return {a.pmid: a for a in recognise.xml(file) if isinstance(a, Article)}
            except NotArticles as error:
                raise MeshmarkError(f"could not fetch from {url}: {error}") from None
            except InputError as error:
                problem = str(error) if content.strip() else "the reply is empty"
                continue
        detail = refusal[1].decode(errors="replace") if refusal else reply.text
        if "api_key" in form:  # NCBI's refusals repeat it
            detail = detail.replace(form["api_key"], "***")
        problem = f"HTTP {reply.status_code} {fields.printable(detail[:200])}".strip()
        if not (reply.status_code == 429 or reply.is_server_error or _PASSING.search(detail)):
            break
        if (asked := reply.headers.get("Retry-After", "")).isdecimal():
            wait = min(float(asked), _LONGEST_WAIT)
    raise MeshmarkError(f"could not fetch from {url}: {problem}")
