"""Reviews, their articles, and decisions about headings."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from meshmark.article import Status
from meshmark.formats import to_dict
from meshmark.review import Desk, Judged, Review, Worker
from meshmark.review.entry import JudgedLabel, Order, Place, Summary, Verdict
from meshmark.review.exporting import EXPORTS, export, file_name
from meshmark.review.store import CHUNK
from meshmark.server.shapes import (
    Assigned,
    AssignedLabel,
    Body,
    Qualifiers,
    Short,
    Text,
    json_response,
)

_LARGEST = 2**31 - 1
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_ARTICLE = "/reviews/{review}/articles/{position}"

Number = Annotated[int, Path(ge=0, le=_LARGEST)]


class Pasted(Body):
    text: Text = Field(description="The first line is the title, if it is short enough to be one")


class Marking(Body):
    reviewed: bool


class Decision(Body):
    verdict: Verdict | None = None
    major: bool | None = None
    qualifiers: Qualifiers | None = None


class LabelDecision(Body):
    verdict: Verdict = "accepted"


class Swap(Body):
    to: Short = Field(description="The id of the heading to use instead")


class Record(BaseModel):
    id: str
    title: str
    abstract: str
    journal: str
    year: int | None
    pmid: str
    doi: str


class Entry(BaseModel):
    """In a reviewed article, all that is still open counts as accepted."""

    position: int
    article: Record
    status: Status
    reviewed: bool
    headings: list[Judged]
    publication_types: list[JudgedLabel]
    concepts: list[JudgedLabel]


class Format(BaseModel):
    name: str
    extension: str
    description: str


def routes(desk: Desk, worker: Worker) -> APIRouter:
    router = APIRouter()
    store = desk.store

    @router.get("/reviews")
    def list_reviews() -> list[Review]:
        """Newest first."""
        return store.reviews()

    @router.post("/reviews", status_code=201)
    def review_text(body: Pasted) -> Review:
        return store.review(desk.add_text(body.text))

    @router.post("/uploads", status_code=202, openapi_extra={"requestBody": {"content": _BYTES}})
    async def review_file(
        request: Request, name: Annotated[str, Query(min_length=1, max_length=255)]
    ) -> Review:
        """The body is the file itself. Its articles appear as they are indexed."""
        with TemporaryFile() as file:
            async for chunk in request.stream():
                file.write(chunk)
            review = await run_in_threadpool(desk.add_file, name, file)
        worker.submit(review)
        return await run_in_threadpool(store.review, review)

    @router.get("/reviews/{review}")
    def get_review(review: Number) -> Review:
        return store.review(review)

    @router.delete("/reviews/{review}", status_code=204)
    def delete_review(review: Number) -> None:
        """Remove the file, its articles and all decisions."""
        store.delete(review)

    @router.get("/reviews/{review}/articles")
    def list_articles(
        review: Number,
        order: Order = "file",
        offset: Annotated[int, Query(ge=0, le=_LARGEST)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> list[Summary]:
        """The order `certainty` puts the least certain first."""
        return store.summaries(review, order, offset, limit)

    @router.get(_ARTICLE, response_model=Entry)
    def get_article(review: Number, position: Number) -> Any:
        return store.entry(review, position)

    @router.patch(_ARTICLE, response_model=Entry)
    def mark_article(review: Number, position: Number, body: Marking) -> Any:
        return store.mark(review, position, body.reviewed)

    @router.get(f"{_ARTICLE}/place")
    def get_place(review: Number, position: Number, order: Order = "file") -> Place:
        return store.place(review, position, order)

    @router.get(f"{_ARTICLE}/candidates", response_model=list[Assigned])
    def get_candidates(review: Number, position: Number) -> Response:
        """Every heading that the model scores for the article, with its evidence."""
        return json_response(to_dict(desk.candidates(review, position))["headings"])

    @router.patch(f"{_ARTICLE}/headings/{{ui}}", response_model=Entry)
    def decide(review: Number, position: Number, ui: str, body: Decision) -> Any:
        """Change the fields that are given. A heading that the article lacks is added."""
        return desk.decide(review, position, ui, body.verdict, body.major, body.qualifiers)

    @router.post(f"{_ARTICLE}/headings/{{ui}}/swap", response_model=Entry)
    def swap(review: Number, position: Number, ui: str, body: Swap) -> Any:
        """Reject a heading for another, which gets its star and subheadings where it may."""
        return desk.swap(review, position, ui, body.to)

    @router.get(f"{_ARTICLE}/concepts", response_model=list[AssignedLabel])
    def get_concepts(review: Number, position: Number) -> Response:
        """The supplementary concepts that the model assigns, with their evidence."""
        return json_response(to_dict(desk.explained_concepts(review, position))["concepts"])

    @router.patch(f"{_ARTICLE}/concepts/{{ui}}", response_model=Entry)
    def decide_concept(review: Number, position: Number, ui: str, body: LabelDecision) -> Any:
        """Judge a supplementary concept. One that the article lacks is added."""
        return desk.decide_label(review, position, "concepts", ui, body.verdict)

    @router.patch(f"{_ARTICLE}/publication-types/{{ui}}", response_model=Entry)
    def decide_type(review: Number, position: Number, ui: str, body: LabelDecision) -> Any:
        """Judge a publication type. One that the article lacks is added."""
        return desk.decide_label(review, position, "publication_types", ui, body.verdict)

    @router.get("/formats")
    def list_formats() -> list[Format]:
        return [Format(**output._asdict()) for output in EXPORTS.values()]

    @router.get(
        "/reviews/{review}/export", response_class=Response, responses={200: {"content": _BYTES}}
    )
    def export_review(
        review: Number,
        format: Annotated[str, Query(json_schema_extra={"enum": list(EXPORTS)})],
        unreviewed: Annotated[bool, Query(description="Include unreviewed articles")] = False,
    ) -> Response:
        # Written out first, so that a failure is an error and never half a file.
        file = TemporaryFile()  # noqa: SIM115
        export(store, review, file, format, unreviewed)
        name = quote(file_name(store.review(review), format, unreviewed), safe="")
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{name}",
            "Content-Length": str(file.seek(0, 2)),
        }
        file.seek(0)

        def chunks() -> Iterator[bytes]:
            with file:
                while chunk := file.read(CHUNK):
                    yield chunk

        return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")

    return router
