import gzip
import subprocess
import sys
import time
from xml.sax.saxutils import escape

import pytest


@pytest.fixture(scope="session")
def pubmed_file():
    """Write PubMed XML from (pmid, title, year, method) rows, then a notice of deletions."""

    def write(path, rows, deleted=()):
        records = "".join(_citation(*row) for row in rows)
        if deleted:
            pmids = "".join(f"<PMID>{pmid}</PMID>" for pmid in deleted)
            records += f"<DeleteCitation>{pmids}</DeleteCitation>"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(f"<PubmedArticleSet>{records}</PubmedArticleSet>".encode()))
        return path

    return write


def _citation(pmid, title, year=2000, method=""):
    attribute = f' IndexingMethod="{method}"' if method else ""
    return (
        f"<PubmedArticle><MedlineCitation{attribute}><PMID>{pmid}</PMID><Article><Journal>"
        f"<JournalIssue><PubDate><Year>{year}</Year></PubDate></JournalIssue></Journal>"
        f"<ArticleTitle>{escape(title)}</ArticleTitle></Article><MeshHeadingList><MeshHeading>"
        '<DescriptorName UI="D001249" MajorTopicYN="N">Asthma</DescriptorName>'
        '<QualifierName MajorTopicYN="Y">diagnosis</QualifierName>'
        "</MeshHeading></MeshHeadingList></MedlineCitation></PubmedArticle>"
    )


@pytest.fixture(scope="session")
def contents():
    """The bytes of a folder's files, apart from hidden ones."""

    def read(folder):
        names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {n: (folder / n).read_bytes() for n in names if not n.parts[0].startswith(".")}

    return read


@pytest.fixture
def started():
    """Start the command, and give its process once a file matching the pattern has appeared."""
    processes = []

    def start(folder, pattern, *arguments):
        command = [sys.executable, "-m", "meshmark", *map(str, arguments)]
        processes.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        deadline = time.monotonic() + 300
        while not any(folder.glob(pattern)):
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def many_files(toy, tmp_path_factory):
    """Twelve files of 400 articles, each with its own PMID."""
    folder = tmp_path_factory.mktemp("many")
    lines = toy.train.read_text().splitlines()
    for file in range(12):
        rows = (f'{{"pmid": {1000 * file + n}, {line[1:]}\n' for n, line in enumerate(lines, 1))
        (folder / f"{file:02}.jsonl").write_text("".join(rows))
    return folder
