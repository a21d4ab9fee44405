"""The web application: routes, the page's files, and the guard around them."""

import mimetypes
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from meshmark.errors import MeshmarkError
from meshmark.model.indexer import Indexer
from meshmark.review import Desk, Store, Worker
from meshmark.server import annif, headings, indexing, problems, reviews
from meshmark.server.guard import Guard

_PAGE = Path(__file__).with_name("page")
_THREADS = 8  # requests worked on at once; more would only hold more memory


def check_token(token: str | None) -> None:
    if token is not None and not re.fullmatch("[!-~]{16,}", token):
        raise MeshmarkError("the token must be 16 or more ASCII characters, without spaces")


def create_app(indexer: Indexer, store: Store, token: str | None = None) -> FastAPI:
    """Without a token, the application answers only requests addressed to a loopback name."""
    check_token(token)
    desk = Desk(store, indexer)
    worker = Worker(desk)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        with worker:
            yield

    app = FastAPIOffline(
        title="meshmark",
        version=version("meshmark"),
        summary="Assign MeSH headings to biomedical titles and abstracts.",
        description="MeSH is courtesy of the U.S. National Library of Medicine.",
        lifespan=lifespan,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        static_url="/swagger",
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False},  # no exporter, whatever the environment says
    )
    app.include_router(indexing.routes(indexer), prefix="/api", tags=["Indexing"])
    app.include_router(headings.routes(indexer), prefix="/api", tags=["Headings"])
    app.include_router(reviews.routes(desk, worker), prefix="/api", tags=["Reviews"])
    app.include_router(annif.routes(indexer), prefix="/v1", tags=["Annif"])

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    # Windows' registry may call .js plain text, and browsers would then not run the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page", StaticFiles(directory=_PAGE))
    problems.answer_errors(app)
    app.add_middleware(Guard, token=token)
    if token:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
    return app
