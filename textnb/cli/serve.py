import os
import re
from pathlib import Path
from typing import Any

import click

from textnb.cli import options
from textnb.cli.filter import header_option
from textnb.errors import SettingError

_PORT = click.IntRange(0, 65535)
_LIKE_A_PORT = re.compile(r"([^/]*:)?[-+]?\d*")  # so that "localhost:783" is refused, and not made a socket
_TOKEN = "TEXTNB_TOKEN"


def _port_or_path(context: click.Context, parameter: click.Parameter, value: str | None) -> int | Path | None:
    if value is None or _LIKE_A_PORT.fullmatch(value):
        return _PORT(value, parameter, context)
    return Path(value)


@options.command("serve")
@options.model()
@click.option(
    "--spamd", callback=_port_or_path, metavar="PORT|PATH",
    help="Speak SpamAssassin's protocol on this port or Unix socket; spamc expects 783.",
)  # fmt: skip
@click.option("--http", type=_PORT, metavar="PORT", help="Speak HTTP here.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--learn", is_flag=True, help="Let clients change the model. Over HTTP they need the token.")
@click.option(
    "--users", type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
    help="Keep each spamd user's lessons here, in a model of their own on top of the shared one.",
)  # fmt: skip
@click.option("--token-file", type=options.FILE, help=f"A file that holds the token.  [default: ${_TOKEN}]")
@header_option
@click.option(
    "--spam-headers/--no-spam-headers", default=True, help="Also write SpamAssassin's X-Spam headers.  [default: on]"
)
@click.option("--log-verdicts/--no-log-verdicts", default=True, help="Log a line for each message.  [default: on]")
@click.option(
    "--max-size", type=click.FloatRange(0, 2000, min_open=True), default=64, show_default=True, metavar="MB",
    help="The largest request.",
)  # fmt: skip
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=30, show_default=True, metavar="SECONDS",
    help="The time for a request and its reply.",
)  # fmt: skip
@click.option(
    "--max-connections", "connections", type=click.IntRange(1), default=256, show_default=True, metavar="N",
    help="At once, for each protocol.",
)  # fmt: skip
@options.deciding
def command(token_file: Path | None, max_size: float, **settings: Any) -> None:
    """Keep a model in memory and answer requests. It is reloaded when its file changes.

    \b
    Examples:
      textnb serve -m mail.tnb --spamd 7830 &
      spamc -p 7830 < message.eml
      textnb serve -m news.tnb --http 8000 &
      curl localhost:8000/classify -d '{"texts": ["Senate passes the budget"]}'
    """
    from textnb.server.config import Config
    from textnb.server.run import run

    token = (token_file.read_text("utf-8-sig", "replace") if token_file else os.environ.get(_TOKEN, "")).strip() or None
    if token and not (token.isascii() and token.isprintable()):
        raise SettingError(f"{token_file or _TOKEN}: a token is one line of ASCII, as it travels in a header")
    config = Config(**settings, token=token, max_bytes=int(max_size * 1e6))
    if config.spamd is None and config.http is None:
        raise SettingError("say what to serve: --spamd PORT, --http PORT or both")
    if config.users and config.spamd is None:
        raise SettingError("--users is for the users that spamd clients name; add --spamd PORT")
    if config.learn and token is None and (token_file or config.spamd is None):
        raise SettingError(f"learning over HTTP needs a token; put one in ${_TOKEN} or in --token-file")
    run(config)
