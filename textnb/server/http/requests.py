"""What an HTTP request asks for."""

import re
from typing import Any, Literal

import msgspec
from starlette.requests import Request

from textnb.data.records import Batch
from textnb.errors import InputError
from textnb.mail.headers import after_envelope
from textnb.readers.from_python import as_batch
from textnb.readers.mbox import split_mbox
from textnb.server.http import api as api
from textnb.server.http.answers import Answerer
from textnb.server.learner import Lesson
from textnb.server.resident import Loaded

_QUESTIONS = msgspec.json.Decoder(api.Question)
_NO_FLAGS = api.Question()
# Any bytes are a message, so these would get a verdict: nothing, UTF-16, gzip, JSON in a shell's quotes, and a form.
_MISTAKEN = re.compile(rb"\Z|\xff\xfe|\xfe\xff|\x1f\x8b|'\{|texts?=")


def question(loaded: Loaded, request: Request, body: bytes) -> tuple[Answerer, Batch]:
    flags = _NO_FLAGS
    if request.scope["query_string"]:
        flags = msgspec.convert(dict(request.query_params), api.Question, strict=False)
    messages = _messages(request, body)
    asked = flags if messages else _QUESTIONS.decode(body)
    data: list[Any] = messages or asked.data
    if data is asked.texts:  # Decoding has checked them.
        batch = Batch(count=len(data), texts=data)
    else:
        batch = as_batch(data, columns=loaded.model.state.inputs.columns)
    return Answerer(loaded, asked.probabilities or flags.probabilities, asked.explain or flags.explain), batch


def lesson(loaded: Loaded, request: Request, body: bytes) -> Lesson:
    if messages := _messages(request, body):
        labels: list[Any] = request.query_params.getlist("label")
        if labels and loaded.model.state.settings.multi_label:
            labels = [labels]
        examples = api.Examples(labels=(labels * len(messages)) or None)
    else:
        examples = msgspec.json.decode(body, type=api.Examples)
    data = messages or examples.data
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


def _messages(request: Request, body: bytes) -> list[bytes]:
    """Return none if the body is JSON. By default curl calls anything a form; but no message starts with a bracket."""
    kind = request.headers.get("content-type", "").lower()
    if _MISTAKEN.match(body) or kind.startswith("multipart/form-data"):
        raise InputError('send {"texts": [...]} in UTF-8, or a raw message, as the whole body and uncompressed')
    if kind.startswith("message/"):
        return [body]
    if "json" in kind or body[:100].lstrip().startswith((b"{", b"[")):
        return []
    messages = split_mbox(body) if after_envelope(body) else [body]
    if len(messages) > api.MOST_RECORDS:
        raise InputError(f"the mailbox has over {api.MOST_RECORDS:,} messages; send it in parts")
    return messages
