"""The HTTP interface, as an ASGI application."""

import asyncio
import codecs
import hmac
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from textnb.errors import InputError, TextNBError
from textnb.inputs import as_batch
from textnb.records import Batch
from textnb.server import http_api as api
from textnb.server.answers import Answerer, Together
from textnb.server.config import Config
from textnb.server.learner import Learner, Lesson
from textnb.server.resident import Loaded, Resident, log

_QUICK_BYTES = 32_000  # A larger request goes to a thread, so that it does not hold up the others.
_QUESTIONS, _NO_FLAGS = msgspec.json.Decoder(api.Question), api.Question()


def application(config: Config, resident: Resident, learner: Learner | None) -> Starlette:
    together, bulk = Together(), ThreadPoolExecutor(1)  # One large request at a time bounds the memory.

    async def classify(request: Request) -> api.Results:
        body = await _body(request)
        if len(body) < _QUICK_BYTES:
            return api.Results(await together.results(*_question(resident.current, request, body)))
        return await asyncio.wrap_future(bulk.submit(_answer_alone, resident.current, request, body))

    async def edit(request: Request) -> api.Change:
        if learner is None or config.token is None:
            raise HTTPException(403, "learning is off; start the server with --learn and a token")
        _check_token(request, config.token)
        learned, forgotten = await learner.teach(_lesson(resident.current, request, await _body(request)))
        return api.Change(learned, forgotten, resident.current.model.records)

    async def health(_: Request) -> api.Health:
        model = resident.current.model
        return api.Health("stale" if resident.trouble else "ok", list(map(str, model.labels)), model.records)

    async def openapi(_: Request) -> dict[str, Any]:
        return api.openapi()

    posts = {"/classify": classify, "/learn": edit, "/forget": edit}
    routes = [Route(path, _in_json(handler), methods=["POST"]) for path, handler in posts.items()]
    routes += [Route("/health", _in_json(health)), Route("/openapi.json", _in_json(openapi))]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal}, max_body_size=config.max_bytes)


def _in_json(handler: Callable[[Request], Awaitable[Any]]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return _json(await handler(request))
        except HTTPException:
            raise
        except (msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect) as error:
            raise HTTPException(400, f"the request is not as /openapi.json describes: {error}") from None
        except TextNBError as error:
            raise HTTPException(422, str(error)) from None
        except Exception as error:  # What it says might quote the request.
            reason = str(error) if isinstance(error, OSError) else f"unexpected {type(error).__name__}"
            log.error("%s failed: %s", request.url.path, reason)
            raise HTTPException(500, reason) from None

    return endpoint


async def _refusal(_: Request, error: Any) -> Response:
    return _json(api.Failure(error.detail), error.status_code, error.headers)


def _json(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def _check_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not (hmac.compare_digest(given.strip().encode("latin-1"), token.encode()) and scheme.lower() == "bearer"):
        raise HTTPException(401, "send the server's token as Authorization: Bearer", {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> bytes:
    return (await request.body()).removeprefix(codecs.BOM_UTF8)


def _is_json(request: Request, body: bytes) -> bool:
    """Unless told otherwise, curl calls everything a form; but no message starts with a bracket."""
    if not body:
        raise InputError('the request is empty; send {"texts": [...]} or a raw message')
    kind = request.headers.get("content-type", "").lower()
    return "json" in kind or (not kind.startswith("message/") and body[:100].lstrip().startswith((b"{", b"[")))


def _question(loaded: Loaded, request: Request, body: bytes) -> tuple[Answerer, Batch]:
    flags = _NO_FLAGS
    if request.scope["query_string"]:
        flags = msgspec.convert(dict(request.query_params), api.Question, strict=False)
    question = _QUESTIONS.decode(body) if _is_json(request, body) else flags
    data = [body] if question is flags else question.data
    if data is question.texts:  # Decoding has checked them.
        batch = Batch(count=len(data), texts=data)
    else:
        batch = as_batch(data, columns=loaded.model.state.inputs.columns)
    return Answerer(loaded, question.probabilities or flags.probabilities, question.explain or flags.explain), batch


def _answer_alone(loaded: Loaded, request: Request, body: bytes) -> api.Results:
    answerer, batch = _question(loaded, request, body)
    return api.Results(*answerer(batch))


def _lesson(loaded: Loaded, request: Request, body: bytes) -> Lesson:
    if _is_json(request, body):
        examples = msgspec.json.decode(body, type=api.Examples)
        data = examples.data
    else:
        labels: list[Any] = request.query_params.getlist("label")
        if labels and loaded.model.state.settings.multi_label:
            labels = [labels]
        examples, data = api.Examples(labels=labels or None), [body]
    action: Literal["learn", "relabel", "forget"] = "relabel" if examples.relabel else "learn"
    if request.url.path == "/forget":
        action = "forget"
    elif examples.labels is None:
        raise InputError('give "labels", or with a raw message ?label=spam')
    # Replies spell labels as strings, so a model's label 1 comes back as "1".
    known = {str(label): label for label in loaded.model.labels}

    def spelled(label: Any) -> Any:
        return list(map(spelled, label)) if isinstance(label, list) else known.get(str(label), label)

    return Lesson(action, data, examples.labels and list(map(spelled, examples.labels)))
