"""The HTTP interface, as an ASGI application."""

import asyncio
import codecs
import hmac
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from textnb.errors import TextNBError
from textnb.server import http_api as api
from textnb.server.answers import Together
from textnb.server.config import Config
from textnb.server.http_requests import lesson, question
from textnb.server.learner import Learner
from textnb.server.resident import Loaded, Resident, log

_QUICK_BYTES = 32_000  # A larger request goes to a thread, so that it does not hold up the others.


def application(config: Config, resident: Resident, learner: Learner | None) -> Starlette:
    together, bulk = Together(), ThreadPoolExecutor(1)  # One large request at a time bounds the memory.

    async def classify(request: Request) -> api.Results:
        body = await _body(request)
        if len(body) < _QUICK_BYTES:
            return api.Results(await together.results(*question(resident.current, request, body)))
        return await asyncio.wrap_future(bulk.submit(_answer_alone, resident.current, request, body))

    async def edit(request: Request) -> api.Change:
        if learner is None or config.token is None:
            raise HTTPException(403, "learning is off; start the server with --learn and a token")
        _check_token(request, config.token)
        learned, forgotten = await learner.teach(lesson(resident.current, request, await _body(request)))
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


def _answer_alone(loaded: Loaded, request: Request, body: bytes) -> api.Results:
    answerer, batch = question(loaded, request, body)
    return api.Results(*answerer(batch))


async def _body(request: Request) -> bytes:
    return (await request.body()).removeprefix(codecs.BOM_UTF8)
