"""The shapes of HTTP requests and replies, and the OpenAPI document that is made from them."""

from typing import Annotated, Any, Literal

import msgspec

from textnb import __version__
from textnb.data.records import Label
from textnb.errors import InputError

MOST_RECORDS = 100_000
_Bounded = msgspec.Meta(max_length=MOST_RECORDS)


class Records(msgspec.Struct, forbid_unknown_fields=True):
    texts: Annotated[list[str], _Bounded] | None = None
    rows: Annotated[list[dict[str, str | int | float | bool | None]], _Bounded] | None = None
    vectors: Annotated[list[list[float]], _Bounded] | None = None

    @property
    def data(self) -> list[Any]:
        given = [kind for kind in (self.texts, self.rows, self.vectors) if kind is not None]
        if len(given) != 1:
            raise InputError('give one of "texts", "rows" and "vectors", as in {"texts": ["some words"]}')
        if self.vectors and len(set(map(len, self.vectors))) > 1:
            raise InputError("the vectors differ in length")
        return given[0]


class Question(Records):
    """Exactly one of texts, rows (for a model of table columns) and vectors."""

    probabilities: bool = False
    explain: bool = False


class Examples(Records):
    """Exactly one of texts, rows and vectors, with a label for each. To forget, labels may be left out."""

    labels: list[Label | list[Label]] | None = None
    relabel: bool = False


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    label: str | list[str]
    probability: float
    log_odds: float
    status: Literal["ok", "unsure", "no-evidence"]
    probabilities: dict[str, float] | None = None
    evidence: list[dict[str, Any]] | None = None


class Results(msgspec.Struct):
    results: list[Result]


class Change(msgspec.Struct):
    learned: int
    forgotten: int
    records: int


class Health(msgspec.Struct):
    status: Annotated[Literal["ok", "stale"], msgspec.Meta(description="stale: the file has since become unusable")]
    labels: list[str]
    records: int


class Failure(msgspec.Struct):
    error: str


def openapi() -> dict[str, Any]:
    kinds: tuple[type, ...] = (Question, Examples, Results, Change, Health, Failure)
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    as_json = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(kinds, references, strict=True)}

    raw: dict[str, Any] = {"message/rfc822": {}, "application/mbox": {}}

    def operation(summary: str, reply: type, body: type | None = None, **more: Any) -> dict[str, Any]:
        failure = {"description": "Refused", "content": as_json[Failure]}
        responses = {"200": {"description": "Done", "content": as_json[reply]}, "default": failure}
        if body:
            more["requestBody"] = {"required": True, "content": {**as_json[body], **raw}}
        return {"summary": summary, "responses": responses, **more}

    def query(name: str, kind: str) -> dict[str, Any]:
        return {"name": name, "in": "query", "schema": {"type": kind}}

    flags = [query("probabilities", "boolean"), query("explain", "boolean")]
    editing = {"security": [{"token": []}], "parameters": [query("label", "string")]}
    return {
        "openapi": "3.1.0",
        "info": {"title": "textnb", "version": __version__},
        "paths": {
            "/classify": {"post": operation("Label records or a raw message", Results, Question, parameters=flags)},
            "/learn": {"post": operation("Add records to the model", Change, Examples, **editing)},
            "/forget": {"post": operation("Remove records from the model", Change, Examples, **editing)},
            "/health": {"get": operation("Say which model is in use", Health)},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
