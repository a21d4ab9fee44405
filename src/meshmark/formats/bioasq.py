"""A submission to BioASQ's Task A. `json_input` reads it, and BioASQ's other files."""

from collections.abc import Iterable
from typing import IO

from meshmark.article import Article, Indexed
from meshmark.errors import MeshmarkError
from meshmark.files import fastjson
from meshmark.formats import fields, json_input
from meshmark.formats.input import log


def write(results: Iterable[Indexed], stream: IO[bytes]) -> None:
    # A PMID may come once, and its later record is the revised one.
    documents: dict[int, list[str]] = {}
    count = 0
    for result in results:
        pmid, count = _pmid(result.article), count + 1
        documents[pmid] = [heading.ui for heading in result.headings]
    if count > len(documents):
        replaced = f"{count - len(documents):,} earlier ones are left out"
        log.warning(f"a BioASQ submission takes the last record of each PMID; {replaced}")
    stream.write(b'{"documents":[')
    for number, (pmid, labels) in enumerate(documents.items()):
        stream.write(
            (b",\n" if number else b"\n") + fastjson.dumps({"labels": labels, "pmid": pmid})
        )
    stream.write(b"\n]}\n")


def _pmid(article: Article) -> int:
    # In JSON the id is the user's own choice. In an export it may be no more than a row number.
    pmid = article.pmid
    if not pmid and isinstance(article.record, json_input.Record):
        pmid = fields.pmid(article.id)
    if not pmid.isdecimal():
        raise MeshmarkError(
            f"a BioASQ submission needs PMIDs, and article {article.id} has none;"
            " use another format, such as jsonl"
        )
    return int(pmid)
