"""Each user's own model, which holds only what that user taught, and is laid over the shared one."""

from __future__ import annotations

import hashlib
import re
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

from textnb.api import load
from textnb.errors import TextNBError
from textnb.mail.filter import MailFilter
from textnb.model import Model
from textnb.server.config import Config
from textnb.server.layers import layered
from textnb.server.log import log
from textnb.util.files import FileVersion, version_of

_ESCAPED = re.compile(rb"[^a-z0-9@._+-]")  # Capitals too, since some file systems ignore case.
_LONGEST_STEM = 100
_CACHED_BYTES = 128_000_000  # of users' files; in memory they take under twice that
_BYTES_PER_ENTRY = 20_000  # for the Python objects around a model, however small it is


def user_model_path(folder: Path, user: bytes) -> Path:
    """Return a file directly in the folder, whatever the name, and a different one for each name."""
    stem = _ESCAPED.sub(lambda match: b"%%%02x" % ord(match[0]), user).decode()
    if len(stem) > _LONGEST_STEM:
        stem = f"{stem[:_LONGEST_STEM]}~{hashlib.sha256(user).hexdigest()}"
    return folder / f"user-{stem}.tnb"  # The prefix keeps a user called "mail" away from the shared mail.tnb.


class _Entry(NamedTuple):
    version: FileVersion
    judge: MailFilter


class UserFilters:
    """The filters of the users who were seen last, over one version of the shared model."""

    def __init__(self, shared: MailFilter, config: Config) -> None:
        self._shared = shared
        self._config = config
        self._entries = OrderedDict[Path, _Entry]()
        self._bytes = 0

    def judge(self, path: Path) -> MailFilter:
        """Return the filter for the user whose model this is, or the shared one if that user has taught nothing."""
        if (version := version_of(path)) is None:
            return self._shared
        entry = self._entries.get(path)
        if entry is None or entry.version != version:
            self._drop(path)
            self._bytes += version.size + _BYTES_PER_ENTRY
            while self._entries and self._bytes > _CACHED_BYTES:
                self._drop(next(iter(self._entries)))
            entry = self._entries[path] = _Entry(version, self._load(path))
        self._entries.move_to_end(path)
        return entry.judge

    def _drop(self, path: Path) -> None:
        if entry := self._entries.pop(path, None):
            self._bytes -= entry.version.size + _BYTES_PER_ENTRY

    def _load(self, path: Path) -> MailFilter:
        try:
            model = Model(layered(self._shared.model.state, load(path).state))
            return MailFilter(model, self._config.policy, self._config.header)
        except TextNBError as error:
            log.warning("using the shared model alone in place of %s: %s", path, error)
            return self._shared
