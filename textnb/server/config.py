"""What the operator asked of the server."""

from pathlib import Path
from typing import Any, NamedTuple


class Config(NamedTuple):
    model_path: Path
    policy: dict[str, Any]
    host: str
    spamd: int | None  # port
    http: int | None  # port
    header: str
    spam_headers: bool
    learn: bool
    token: str | None
    max_bytes: int  # of a request's body
    timeout: float  # seconds for a whole request and its reply
    connections: int  # at once, for each protocol
