"""Indexing articles, and what the model is."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from meshmark.article import Article, Status
from meshmark.errors import MeshmarkError
from meshmark.formats import to_dict
from meshmark.mesh import CHECK_TAGS
from meshmark.model.indexer import Indexer
from meshmark.ranking.qualifiers import BARE
from meshmark.server import limits
from meshmark.server.shapes import Assigned, AssignedLabel, Body, Short, Text, json_response

_MOST_EXPLAINED = 100

Branches = Annotated[list[Short], Field(max_length=100)]


class Submitted(Body):
    id: Short | int = ""
    title: Text = ""
    abstract: Text = ""
    journal: Short = ""
    year: int | None = Field(None, ge=0, le=9999)
    author_keywords: list[Short] = Field([], max_length=100)

    def article(self) -> Article:
        return Article(
            id=str(self.id),
            title=self.title,
            abstract=self.abstract,
            journal=self.journal,
            year=self.year,
            keywords=tuple(self.author_keywords),
        )


class HeadingOptions(Body):
    threshold: float | None = Field(None, ge=0, le=1, description="The lowest score to assign")
    top: int | None = Field(None, ge=1, le=1000, description="At most this many")
    precision: float | None = Field(None, gt=0, lt=1, description="A precision to aim at")
    keep: Branches = Field([], description="Only these categories, tree numbers or headings")
    exclude: Branches = Field([], description="None of these branches")
    explain: bool = Field(False, description=f"Add evidence; {_MOST_EXPLAINED} articles at most")
    any_scope: bool = Field(False, description="Also index text that does not look biomedical")


class One(HeadingOptions, Submitted):
    model_config = {  # noqa: RUF012
        "json_schema_extra": {
            "examples": [{"title": "Aspirin after myocardial infarction in older women"}]
        }
    }


class Batch(HeadingOptions):
    articles: list[Submitted] = Field(max_length=limits.BATCH_ARTICLES)


class Result(BaseModel):
    id: str
    title: str
    status: Status
    headings: list[Assigned]
    publication_types: list[AssignedLabel]
    concepts: list[AssignedLabel]


class Results(BaseModel):
    results: list[Result]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


class Model(BaseModel):
    recipe: str
    mesh_year: int | None
    headings: int
    threshold: float | None
    settings: dict[str, Any]
    training: dict[str, Any]
    validation: dict[str, Any]
    check_tags: list[str]
    never_major: list[str]
    limits: dict[str, int]


def routes(indexer: Indexer) -> APIRouter:
    router = APIRouter()
    alive = Health(version=version("meshmark"))

    def results(articles: Sequence[Submitted], options: HeadingOptions) -> list[dict[str, Any]]:
        if options.explain and len(articles) > _MOST_EXPLAINED:
            raise MeshmarkError(f"at most {_MOST_EXPLAINED} articles are explained in one request")
        chosen = {name: getattr(options, name) for name in HeadingOptions.model_fields}
        return list(map(to_dict, indexer.index_all([a.article() for a in articles], **chosen)))

    @router.post("/index", response_model=Result)
    def index(body: One) -> Response:
        """Assign headings to one article, best first."""
        return json_response(results([body], body)[0])

    @router.post("/index-batch", response_model=Results)
    def index_batch(body: Batch) -> Response:
        """Assign headings to many articles. There is one result for each, in the same order."""
        return json_response({"results": results(body.articles, body)})

    @router.get("/model")
    def model() -> Model:
        """The model's recipe, data and scores, and this server's limits."""
        return Model(
            **asdict(indexer.manifest),
            headings=len(indexer.vocabulary),
            threshold=indexer.threshold,
            check_tags=list(CHECK_TAGS.values()),
            never_major=BARE,
            limits={name.lower(): n for name, n in vars(limits).items() if name.isupper()},
        )

    @router.get("/health", openapi_extra={"security": []})
    async def health() -> Health:
        """Answers once the model is loaded, with or without the token."""
        return alive

    return router
