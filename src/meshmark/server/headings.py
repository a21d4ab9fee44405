"""Looking up and searching MeSH, and turning headings into a PubMed query."""

from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import BaseModel, Field

from meshmark.article import Heading
from meshmark.mesh import CATEGORIES
from meshmark.mesh.publication_types import TYPES
from meshmark.mesh.search import HeadingSearch
from meshmark.model.indexer import Indexer
from meshmark.review import pubmed_query
from meshmark.review.desk import allowable_qualifiers
from meshmark.server.shapes import Body, Qualifiers, Short

_BROWSER = "https://meshb.nlm.nih.gov/record/ui?ui="


class Named(BaseModel):
    ui: str
    name: str


class Match(Named):
    term: str = Field(description="The name or entry term that matched")


class TreePlace(BaseModel):
    tree_number: str
    category: str
    ancestors: list[Named] = Field(description="From the top of the tree down")


class Descriptor(Named):
    terms: list[str]
    qualifiers: list[str] = Field(description="The subheadings that it may take")
    indexable: bool = Field(description="False for a publication type")
    places: list[TreePlace]
    broader: list[Named]
    narrower: list[Named]
    url: str = Field(description="Its page in NLM's MeSH Browser")


class Searched(Body):
    name: Short = Field(min_length=1)
    major: bool = False
    qualifiers: Qualifiers = Field([])


class Search(Body):
    headings: list[Searched] = Field(max_length=1000)
    operator: Literal["AND", "OR"] = "AND"


class PubMedQuery(BaseModel):
    query: str


def routes(indexer: Indexer) -> APIRouter:
    vocabulary = indexer.vocabulary
    router = APIRouter()
    search = HeadingSearch(vocabulary)

    def named(numbers: Iterable[int]) -> list[Named]:
        return [Named(ui=vocabulary.ids[n], name=vocabulary.names[n]) for n in numbers]

    def place(tree_number: str) -> TreePlace:
        above = (tree_number[:i] for i, character in enumerate(tree_number) if character == ".")
        return TreePlace(
            tree_number=tree_number,
            category=CATEGORIES.get(tree_number[0], tree_number[0]),
            ancestors=named(vocabulary.tree[t] for t in above if t in vocabulary.tree),
        )

    @router.get("/headings")
    def search_headings(
        q: Annotated[str, Query(max_length=200, examples=["heart att"])],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> list[Match]:
        """Complete an id, a name or an entry term. Words may come in any order."""
        return [Match(**match._asdict()) for match in search.find(q, limit)]

    @router.get("/headings/{ui}")
    def heading(ui: Annotated[str, Path(examples=["D009203"])]) -> Descriptor:
        """A heading and its place in the tree. A name or an entry term will do for the id."""
        number = vocabulary.find(ui)
        if number is None:
            raise HTTPException(404, f"{ui!r} is not a MeSH id, name or entry term")
        found = vocabulary.descriptors[number]
        return Descriptor(
            ui=found.ui,
            name=found.name,
            terms=list(found.terms),
            qualifiers=list(allowable_qualifiers(found)),
            indexable=found.indexable,
            places=[place(tree_number) for tree_number in found.tree_numbers],
            broader=named(sorted(vocabulary.parents[number], key=vocabulary.names.__getitem__)),
            narrower=named(sorted(vocabulary.children[number], key=vocabulary.names.__getitem__)),
            url=_BROWSER + found.ui,
        )

    @router.get("/concepts")
    def search_concepts(
        q: Annotated[str, Query(max_length=200, examples=["pembroliz"])],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> list[Named]:
        """Find supplementary concepts by a whole term, or by the start of their name."""
        return [Named(ui=c.ui, name=c.name) for c in indexer.find_concepts(q, limit)]

    @router.get("/publication-types")
    def list_types() -> list[Named]:
        """The publication types that a title and abstract can show."""
        return [Named(ui=ui, name=name) for ui, name in TYPES.items()]

    @router.post("/pubmed-query")
    def make_pubmed_query(body: Search) -> PubMedQuery:
        """Write headings as a search for PubMed. Nothing is sent there."""
        chosen = (Heading("", h.name, 1.0, h.major, tuple(h.qualifiers)) for h in body.headings)
        return PubMedQuery(query=pubmed_query(chosen, body.operator))

    return router
