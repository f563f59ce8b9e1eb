"""What the two protocols share."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from textnb.server.bodies import Buffers
from textnb.server.config import Config
from textnb.server.learner import Learner
from textnb.server.resident import Resident

if TYPE_CHECKING:
    from textnb.server.metrics import Metrics

Result = TypeVar("Result")
GRACE_SECONDS = 3  # for requests that are under way at shutdown


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.resident = Resident(config)
        self.learner = Learner(config, self.resident) if config.learn else None
        self.buffers = Buffers(config.max_bytes)
        self.metrics: Metrics | None = None  # Only HTTP can show them.
        self._large_requests = ThreadPoolExecutor(1)

    async def in_background(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Work on a large request without holding up the small ones. Taking one at a time bounds the memory."""
        return await asyncio.wrap_future(self._large_requests.submit(function, *arguments))
