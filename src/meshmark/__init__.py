"""Assign MeSH headings to biomedical titles and abstracts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from meshmark.article import Article, Heading, Indexed, Label
    from meshmark.corpus.building import build_corpus
    from meshmark.errors import InputError, MeshmarkError
    from meshmark.formats import read, write
    from meshmark.mesh.nlm import read_concepts, read_mesh
    from meshmark.model.bulk import index_folder
    from meshmark.model.indexer import Indexer
    from meshmark.model.training import train
    from meshmark.model.upgrade import upgrade
    from meshmark.report import evaluate

__all__ = [
    "Article",
    "Heading",
    "Indexed",
    "Indexer",
    "InputError",
    "Label",
    "MeshmarkError",
    "build_corpus",
    "evaluate",
    "index_folder",
    "read",
    "read_concepts",
    "read_mesh",
    "train",
    "upgrade",
    "write",
]

# Imported on first use, so that `meshmark --help` loads neither NumPy nor Numba.
_HOMES = {
    "Article": "article",
    "Heading": "article",
    "Indexed": "article",
    "Indexer": "model.indexer",
    "InputError": "errors",
    "Label": "article",
    "MeshmarkError": "errors",
    "build_corpus": "corpus.building",
    "evaluate": "report",
    "index_folder": "model.bulk",
    "read": "formats",
    "read_concepts": "mesh.nlm",
    "read_mesh": "mesh.nlm",
    "train": "model.training",
    "upgrade": "model.upgrade",
    "write": "formats",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'meshmark' has no attribute {name!r}")
    return getattr(import_module(f"meshmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
