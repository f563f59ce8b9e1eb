"""The OpenAPI document, made from the shapes of the requests and replies."""

from typing import Any

import msgspec

from textnb import __version__
from textnb.server.http.api import Change, ErrorReply, Examples, Health, Question, Results

_ONLY_IN_BODY = ("texts", "rows", "vectors", "ids", "costs")


def _in_query(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "in": "query", "schema": schema}


def openapi() -> dict[str, Any]:
    kinds: tuple[type, ...] = (Question, Examples, Results, Change, Health, ErrorReply)
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    as_json = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(kinds, references, strict=True)}

    raw: dict[str, Any] = {"message/rfc822": {}, "application/mbox": {}}

    def operation(summary: str, reply: type, body: type | None = None, **more: Any) -> dict[str, Any]:
        failure = {"description": "Refused", "content": as_json[ErrorReply]}
        responses = {"200": {"description": "Done", "content": as_json[reply]}, "default": failure}
        if body:
            more["requestBody"] = {"required": True, "content": {**as_json[body], **raw}}
        return {"summary": summary, "responses": responses, **more}

    options = schemas["Question"]["properties"]
    flags = [_in_query(name, schema) for name, schema in options.items() if name not in _ONLY_IN_BODY]
    in_url = [_in_query("label", {"type": "string"}), _in_query("relabel", {"type": "boolean"})]
    editing = {"security": [{"token": []}], "parameters": in_url}
    metrics = {"200": {"description": "Done", "content": {"text/plain": {}}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "textnb", "version": __version__},
        "paths": {
            "/classify": {"post": operation("Label records or a raw message", Results, Question, parameters=flags)},
            "/learn": {"post": operation("Add records to the model", Change, Examples, **editing)},
            "/forget": {"post": operation("Remove records from the model", Change, Examples, **editing)},
            "/health": {"get": operation("Say which model is in use", Health)},
            "/metrics": {"get": {"summary": "Give figures to Prometheus", "responses": metrics}},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
