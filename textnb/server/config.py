"""What the operator asked of the server."""

from pathlib import Path
from typing import Any, NamedTuple


class Config(NamedTuple):
    model_path: Path
    policy: dict[str, Any]
    host: str
    spamd: int | Path | None  # a port, or a Unix socket
    http: int | None  # a port
    header: str
    spam_headers: bool
    log_verdicts: bool
    learn: bool
    users: Path | None  # the folder of the users' own models
    token: str | None
    max_bytes: int  # of a request's body
    timeout: float  # seconds for a whole request and its reply
    connections: int  # at once, for each protocol
