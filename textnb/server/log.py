"""The server's log. Of a message it gives only the Message-ID, which ties a line to the mail server's own log."""

import logging
import re

from textnb.mail.headers import first_value
from textnb.util.escaping import printable

log = logging.getLogger(__package__)

_MESSAGE_ID = re.compile(rb"<[!-;=?-~]{1,250}>|\A[!-~]{1,250}\Z")  # Some senders leave out the brackets.
_LONGEST_NAME = 250


def start_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")


def log_message(event: str, message: bytes, user: bytes | None = None) -> None:
    """Write one line about a message. Its sender and its user choose parts of it, so those stay single words."""
    found = _MESSAGE_ID.search(first_value(message, "message-id"))
    name = printable(user[:_LONGEST_NAME].decode(errors="replace")).replace(" ", "_") if user else "-"
    log.info("%s user=%s bytes=%d message-id=%s", event, name, len(message), found[0].decode() if found else "-")
