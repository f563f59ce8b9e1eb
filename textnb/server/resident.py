"""The model in memory, replaced whenever its file is."""

import asyncio
import gc
import logging
from contextlib import suppress
from functools import cached_property

from textnb.api import load
from textnb.errors import TextNBError
from textnb.mail.filter import MailFilter
from textnb.model import Model
from textnb.server.config import Config

POLL_SECONDS = 0.1
log = logging.getLogger(__package__)


class Loaded:
    """One version of the model, with the policy worked out for it. A request uses one version throughout."""

    def __init__(self, model: Model, config: Config) -> None:
        self.model = model
        self._config = config
        self.predictor = model.predictor(**config.policy) if len(model.labels) > 1 else None
        # A model builds its tables on first use, which no request should wait for.
        if config.spamd is not None:
            self.judge(b"Subject: ready\n\nfor use\n")
        elif not (model.state.inputs.vectors or model.state.inputs.columns.features) and self.predictor:
            model.classify(["ready for use"])

    @cached_property
    def judge(self) -> MailFilter:
        return MailFilter(self.model, self._config.policy, self._config.header)


class Resident:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._reloading = asyncio.Lock()
        self._version = self._file_version()
        self.current = self._load()
        self.trouble: str | None = None  # why the file as it now is cannot be used

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.refresh()

    async def refresh(self) -> None:
        """Read the file if it has changed. Meanwhile, and if it is unusable, requests get the model in hand."""
        async with self._reloading:
            if (version := self._file_version()) == self._version:
                return
            self._version = version
            try:
                self.current = await asyncio.to_thread(self._load)
                self.trouble = None
                log.info(
                    "reloaded %s, which has %s records", self._config.model_path, f"{self.current.model.records:,}"
                )
            except Exception as error:
                self.trouble = str(error) if isinstance(error, TextNBError) else type(error).__name__
                log.warning("keeping the earlier model: %s", self.trouble)
            gc.collect()  # A refused lesson's traceback is a cycle that holds the model, and collections are rare.

    def _load(self) -> Loaded:
        return Loaded(load(self._config.model_path), self._config)

    def _file_version(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = self._config.model_path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return None
