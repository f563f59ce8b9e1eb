"""The model in memory, replaced whenever its file is."""

import asyncio
import gc

from textnb.api import load, train_model
from textnb.engine.scheduling import make_workers
from textnb.errors import TextNBError
from textnb.model import Model
from textnb.readers.from_python import as_dataset
from textnb.server.config import Config
from textnb.server.log import log
from textnb.server.served import SAMPLE_MESSAGE, ServedModel
from textnb.storage import modelfile
from textnb.util.files import version_of

POLL_SECONDS = 0.1


class Resident:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._reloading = asyncio.Lock()
        self._version = version_of(config.model_path)
        self.current = ServedModel(_empty_model(), config) if config.learn and not self._version else self._load()
        self.trouble: str | None = None  # why the file as it now is cannot be used

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.refresh()

    async def refresh(self) -> None:
        """Read the file if it has changed. Meanwhile, and if it is unusable, requests get the earlier model."""
        path = self._config.model_path
        async with self._reloading:
            if (version := version_of(path)) == self._version:
                return
            self._version = version
            try:
                self.current = await asyncio.to_thread(self._load)
                self.trouble = None
                log.info("reloaded %s, which has %s records", path, f"{self.current.model.records:,}")
            except Exception as error:
                self.trouble = str(error) if isinstance(error, TextNBError) else type(error).__name__
                log.warning("keeping the earlier model: %s", self.trouble)
            gc.collect()  # A traceback in a reference cycle may still hold the earlier model, and collections are rare.

    def _load(self) -> ServedModel:
        fingerprint = modelfile.fingerprint(self._config.model_path)
        served = ServedModel(load(self._config.model_path), self._config, fingerprint.hex() if fingerprint else None)
        served.warm_up()
        return served


def _empty_model() -> Model:
    """Return a model that knows nothing, to answer until the first lesson has made the file."""
    model = train_model(as_dataset([SAMPLE_MESSAGE], ["ham"]), {}, make_workers(1), fewest_classes=1)
    return model.forget([SAMPLE_MESSAGE], jobs=1)
