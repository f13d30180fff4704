"""LibreTranslate's endpoints, and the page."""

import asyncio
import secrets
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kinmt.assisting.assistant import Assessment
from kinmt.documents.formats import ENDINGS, format_of, translate_document
from kinmt.documents.html import translate_html
from kinmt.errors import KinmtError
from kinmt.serving.batching import Busy
from kinmt.serving.guards import MAX_BODY_BYTES, Guards
from kinmt.serving.service import Languages, Service

MAX_CHARACTERS, MAX_TEXTS, MAX_ALTERNATIVES = 100_000, 1_000, 10
MAX_OPEN_DOCUMENTS, MAX_DOCUMENT_CHARACTERS = 8, 5_000_000
_KEPT_FILES, _KEPT_SECONDS = 20, 600


class _Fields(BaseModel):
    """Others are ignored, as LibreTranslate ignores them."""

    q: str | list[str] = ""
    source: str = "auto"
    target: str = ""
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES)
    api_key: str | None = None
    glossary: dict[str, str] = {}
    scores: bool = False

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class _File(NamedTuple):
    name: str
    content: bytes


class _Api:
    def __init__(self, service: Service, key: str | None) -> None:
        self._service, self._key = service, key
        self._files: dict[str, _File] = {}
        self._documents = asyncio.Semaphore(MAX_OPEN_DOCUMENTS)

    async def _fields(self, request: Request, *required: str) -> _Fields:
        if "json" in request.headers.get("content-type", ""):
            fields = _Fields.model_validate_json(await request.body())
        else:
            form = await request.form(max_files=1, max_part_size=MAX_BODY_BYTES)
            given: dict[str, Any] = {**request.query_params, **form}
            fields = _Fields.model_validate(given | ({"q": many} if (many := form.getlist("q"))[1:] else {}))
        if self._key and not secrets.compare_digest((fields.api_key or "").encode(), self._key.encode()):
            raise HTTPException(403, "Invalid API key")
        for name in set(required) - fields.model_fields_set:
            raise HTTPException(400, f"Invalid request: missing {name} parameter")
        if len(fields.texts) > MAX_TEXTS or sum(map(len, fields.texts)) > MAX_CHARACTERS:
            raise HTTPException(
                413, f"A request has up to {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters."
            )
        return fields

    async def _languages(self, fields: _Fields, text: str) -> Languages:
        source = fields.source
        if source == "auto":
            (source,) = await asyncio.wrap_future(self._service.detect(text, fields.target))
        self._service.check((source, fields.target))
        return source, fields.target

    async def _in_a_thread(self, work: Any, *arguments: Any) -> Any:
        if self._documents.locked():
            raise Busy
        async with self._documents:
            return await run_in_threadpool(work, *arguments)

    async def translate(self, request: Request) -> Response:
        fields, service = await self._fields(request, "q", "target"), self._service
        texts, languages = fields.texts, await self._languages(fields, " ".join(fields.texts))
        answer: dict[str, list[Any]] = {}
        if fields.format == "html":
            translate = service.in_turns(languages, fields.glossary)
            answer["translatedText"] = await run_in_threadpool(
                lambda: [translate_html(one, translate) for one in texts]
            )
        else:
            method = "assess" if fields.scores else "translate"
            # A line's end would be dropped.
            lines = [text.rstrip("\r\n") for text in texts]
            found = await asyncio.wrap_future(service.submit(method, lines, languages, fields.glossary))
            answer["translatedText"] = [
                getattr(one, "text", one) + text[len(line) :]
                for one, text, line in zip(found, texts, lines, strict=True)
            ]
            if fields.scores:
                answer["scores"] = list(map(_scores, found))
        if fields.alternatives:
            lists = (
                [[]] * len(texts)
                if fields.format == "html"
                else await asyncio.wrap_future(service.n_best(texts, languages, fields.alternatives + 1))
            )
            answer["alternatives"] = [
                [text for text, _ in others if text != best.rstrip("\r\n")][: fields.alternatives]
                for others, best in zip(lists, answer["translatedText"], strict=True)
            ]
        if fields.source == "auto":
            answer["detectedLanguage"] = [_detected(languages[0])] * len(texts)
        return JSONResponse(
            {key: own[0] if isinstance(fields.q, str) else own for key, own in answer.items()}
        )

    async def detect(self, request: Request) -> Response:
        fields = await self._fields(request, "q")
        found = await asyncio.wrap_future(self._service.detect(" ".join(fields.texts)))
        return JSONResponse(list(map(_detected, found)))

    async def languages(self, request: Request) -> Response:
        return JSONResponse(self._service.languages())

    async def settings(self, request: Request) -> Response:
        source, target = ({"code": code} for code in self._service.directions[0])
        return JSONResponse(
            {
                "apiKeys": bool(self._key),
                "keyRequired": bool(self._key),
                "scores": self._service.has_scores,
                "charLimit": MAX_CHARACTERS,
                "filesTranslation": True,
                "supportedFilesFormat": list(ENDINGS),
                "language": {"source": source, "target": target},
            }
        )

    async def translate_file(self, request: Request) -> Response:
        fields = await self._fields(request, "source", "target")
        async with request.form() as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise HTTPException(400, "Invalid request: missing file parameter")
            name, content = (
                PurePosixPath((file.filename or "").replace("\\", "/")).name or "text",
                await file.read(),
            )
        languages = (fields.source, fields.target)
        self._service.check(languages)
        in_turns = self._service.in_turns(languages, {})

        def translate(lines: list[str]) -> list[str]:
            if sum(map(len, lines)) > MAX_DOCUMENT_CHARACTERS:
                raise HTTPException(413, f"A file has up to {MAX_DOCUMENT_CHARACTERS:,} characters of text.")
            return in_turns(lines)

        written = await self._in_a_thread(
            translate_document, content, name, format_of(name), translate, languages
        )
        token, path = secrets.token_urlsafe(), PurePosixPath(name)
        self._files = dict(list(self._files.items())[-_KEPT_FILES:])
        self._files[token] = _File(f"{path.stem}.{fields.target}{path.suffix}", written)
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, lambda: self._files.pop(token, None))
        return JSONResponse({"translatedFileUrl": str(request.url_for("download", token=token))})

    async def download(self, request: Request) -> Response:
        if not (file := self._files.get(request.path_params["token"])):
            raise HTTPException(404, "The file is gone. Translate it again.")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
        return Response(file.content, headers=headers, media_type="application/octet-stream")


def _detected(language: str) -> dict[str, Any]:
    """Clients expect a confidence. The choice is only among the model's languages."""
    return {"language": language, "confidence": 100}


def _scores(found: Assessment) -> dict[str, Any]:
    own = {
        "confidence": round(found.confidence, 3),
        "flags": found.flags,
        "unknownWords": found.unknown_words,
    }
    sentences = [{"text": one.text} | _scores(one) for one in found.sentences]
    return own | ({"sentences": sentences} if sentences else {})


async def _refusal(request: Request, error: Exception) -> Response:
    """No message quotes the request's text."""
    if isinstance(error, Busy):
        return JSONResponse({"error": "The server is busy. Try again shortly."}, 429, {"Retry-After": "5"})
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return JSONResponse(
            {"error": f"Invalid request: {next(iter(first['loc']), 'body')}: {first['msg']}"}, 400
        )
    return JSONResponse({"error": str(error)}, 400)


def application(service: Service, key: str | None, on_loopback: bool, names: Collection[str] = ()) -> ASGIApp:
    api = _Api(service, key)
    routes = [
        Route("/translate", api.translate, methods=["POST"]),
        Route("/translate_file", api.translate_file, methods=["POST"]),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.settings),
        Route("/download_file/{token}", api.download, name="download"),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    handlers = dict.fromkeys((Busy, HTTPException, ValidationError, KinmtError), _refusal)
    return Guards(Starlette(routes=routes, exception_handlers=handlers), on_loopback, names)
