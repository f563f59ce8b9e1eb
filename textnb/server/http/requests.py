"""What an HTTP request asks for."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from textnb.data.records import Batch
from textnb.errors import InputError
from textnb.mail.headers import after_envelope
from textnb.mail.records import message_records
from textnb.model import Model
from textnb.readers.bytes.compression import compression_of
from textnb.readers.from_python import as_batch
from textnb.readers.json.parse import standardized
from textnb.readers.mbox import split_mbox
from textnb.readers.signatures import BINARY, FOREIGN_START, MAIL_START
from textnb.server.http import api
from textnb.server.http.answers import Answerer
from textnb.server.http.messages import HttpRequest
from textnb.server.lessons import Lesson
from textnb.server.served import ServedModel
from textnb.training.edit import Action

_EXPLAINED_TERMS = 8
_EXPECTED = 'the whole body must be {"texts": [...]} in UTF-8, or a raw message'
# Any bytes pass for a message, so these would get a verdict: nothing, UTF-16, zlib, quoted JSON, a form, a table.
_MISTAKEN = re.compile(rb"\Z|\xff\xfe|\xfe\xff|\x78[\x01\x9c\xda]|'\{|texts?=")
_MISTAKEN_TYPES = (b"multipart/form-data", b"text/csv", b"text/tab-separated-values")


class Query(NamedTuple):
    answerer: Answerer
    batch: Batch
    messages: list[bytes]  # if the batch was made from raw ones


def query_of(served: ServedModel, request: HttpRequest, body: bytes) -> Query:
    messages = _messages(request, body)
    asked = _with_parameters(api.Question() if messages else _decoded(body, api.Question), request)
    data: list[Any] = messages or asked.data
    if data is asked.texts:  # Decoding has checked them.
        batch = Batch(count=len(data), texts=data)
    elif messages:  # Anyone can forge SpamAssassin's report around a harmless message, so all that came is judged.
        batch = message_records(messages, unwrap=False)
    else:
        batch = as_batch(data, columns=served.model.state.inputs.columns)
    if asked.ids is not None and len(asked.ids) != len(batch):
        raise InputError(f"there are {len(batch):,} records but {len(asked.ids):,} ids")
    batch.ids = asked.ids
    explain = asked.explain or asked.top is not None
    top = _EXPLAINED_TERMS if asked.top is None else asked.top or None
    answerer = Answerer(served.predictor(api.decision_options(asked)), asked.probabilities, explain, top)
    return Query(answerer, batch, messages)


def _decoded(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:  # Python writes NaN for an empty cell, and JavaScript may cut an emoji in half.
        return msgspec.json.decode(standardized(body), type=kind)


def _with_parameters(asked: Any, request: HttpRequest) -> Any:
    """Add the options that are in the URL, the only place for them when the body is a raw message."""
    if not request.query:
        return asked
    given = msgspec.convert(dict(request.query), api.Question, strict=False)
    return msgspec.structs.replace(asked, **{name: getattr(given, name) for name, _ in request.query})


def lesson_of(model: Model, path: Path, request: HttpRequest, body: bytes) -> Lesson:
    messages = _messages(request, body)
    examples = api.Examples() if messages else _decoded(body, api.Examples)
    data = messages or examples.data
    in_url = msgspec.convert(dict(request.query), api.LessonParameters, strict=False)
    if labels := [value for name, value in request.query if name == "label"]:
        multi_label = model.state.settings.multi_label
        if examples.labels is not None or (len(labels) > 1 and not multi_label):
            raise InputError('give one ?label= for all the records, or "labels" with one for each')
        examples.labels = [list(labels) if multi_label else labels[0]] * len(data)
    action: Action = "relabel" if examples.relabel or in_url.relabel else "learn"
    if request.path == "/forget":
        action = "forget"
    elif examples.labels is None:
        raise InputError('give "labels", or one for all the records as ?label=spam')
    # Replies spell labels as strings, so a model's label 1 comes back as "1".
    known = {str(label): label for label in model.labels}

    def spelled(label: Any) -> Any:
        return list(map(spelled, label)) if isinstance(label, list) else known.get(str(label), label)

    return Lesson(path, action, data, examples.labels and list(map(spelled, examples.labels)))


def _messages(request: HttpRequest, body: bytes) -> list[bytes]:
    """Return none if the body is JSON. By default curl calls anything a form; but no message starts with a bracket."""
    kind = request.headers.get(b"content-type", b"").lower()
    if _MISTAKEN.match(body) or compression_of(body) or kind.startswith(_MISTAKEN_TYPES):
        raise InputError(f"{_EXPECTED}; if it is compressed, by gzip or deflate, say so in Content-Encoding")
    if kind.startswith(b"message/"):
        return [body]
    if b"json" in kind or body[:100].lstrip().startswith((b"{", b"[")):
        return []
    if not MAIL_START.match(body):
        if BINARY.match(body) or FOREIGN_START.match(body):
            raise InputError(f"{_EXPECTED}, and not a document or an image")
    elif b"\n" not in body and b"\r" not in body:
        raise InputError(f"{_EXPECTED} with its line breaks, which curl keeps under --data-binary but not under -d")
    messages = split_mbox(body) if after_envelope(body) else [body]
    if len(messages) > api.MOST_RECORDS:
        raise InputError(f"the mailbox has over {api.MOST_RECORDS:,} messages; send it in parts")
    return messages
