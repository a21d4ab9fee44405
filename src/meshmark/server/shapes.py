"""The JSON that several routes share."""

from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from meshmark.files import fastjson
from meshmark.server import limits

Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
Short = Annotated[str, Field(max_length=limits.FIELD_CHARACTERS)]
Qualifiers = Annotated[list[Short], Field(max_length=100)]


class Body(BaseModel):
    """A request. A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Passage(BaseModel):
    """Text that matched one of the heading's terms. Offsets count Unicode code points."""

    field: str
    start: int
    end: int
    text: str


class WordWeight(BaseModel):
    word: str
    weight: float


class SourceWeight(BaseModel):
    source: str
    weight: float


class Explanation(BaseModel):
    """Words and sources come largest weight first."""

    passages: list[Passage]
    words: list[WordWeight]
    sources: list[SourceWeight]


class Assigned(BaseModel):
    ui: str
    name: str
    score: float
    major: bool | None = Field(description="Null if the model does not tell major topics")
    qualifiers: list[str]
    explanation: Explanation | None = None


class AssignedLabel(BaseModel):
    """A publication type or a supplementary concept."""

    ui: str
    name: str
    score: float
    explanation: Explanation | None = None


def json_response(content: object) -> Response:
    """Skips FastAPI's check of every heading, which would cost as much as assigning it."""
    body = fastjson.dumps(content)
    return Response(body, media_type="application/json")
