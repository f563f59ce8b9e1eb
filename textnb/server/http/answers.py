"""Results for HTTP requests. Much of what a small batch costs is fixed, so those that arrive together are joined."""

import asyncio
from collections.abc import Hashable, Sized
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from textnb.data.labels import label_text
from textnb.data.records import Batch
from textnb.server.http.api import Result
from textnb.server.resident import Loaded

_EXPLAINED_TERMS = 8


class Answerer(NamedTuple):
    """A version of the model, and what is wanted of it."""

    loaded: Loaded
    probabilities: bool
    explain: bool

    def __call__(self, *batches: Batch) -> list[list[Result]]:
        """Return the results for each batch."""
        model = self.loaded.model
        predictor = self.loaded.predictor or model.predictor()
        batch = batches[0] if len(batches) == 1 else Batch.join(batches)
        if self.explain:
            predictions, explanations = predictor.explain(batch, _EXPLAINED_TERMS)
        else:
            predictions = predictor(batch)
            explanations = []
        ids = map(repr, chain.from_iterable([range(1, each.count + 1) for each in batches]))
        labels = map(label_text, predictions.labels)
        numbers = predictions.probability.tolist(), predictions.log_odds.tolist()
        rows = list(map(Result, ids, labels, *numbers, predictions.status))  # type: ignore[arg-type]
        if self.probabilities:
            names = list(map(str, model.labels))
            for row, shares in zip(rows, predictions.probabilities.tolist(), strict=True):
                row.probabilities = dict(zip(names, shares, strict=True))
        for row, why in zip(rows, explanations, strict=False):
            row.evidence = why.evidence
        remaining = iter(rows)
        return [list(islice(remaining, each.count)) for each in batches]


class Together:
    """The first request of a kind lets those that have arrived with it join it. It never waits idle for more."""

    def __init__(self) -> None:
        self._joining: dict[Hashable, list[tuple[Batch, asyncio.Future[list[Result] | None]]]] = {}

    async def results(self, answerer: Answerer, batch: Batch) -> list[Result]:
        kind = answerer, batch.texts is None, batch.vectors is None, *batch.features
        if batch.features and _has_decimal_marks(batch):
            rows = None  # One request's decimal marks must not decide how another's are read.
        elif kind in self._joining:
            self._joining[kind].append((batch, future := asyncio.get_running_loop().create_future()))
            rows = await future
        else:
            rows = await self._lead(kind, answerer, batch)
        return answerer(batch)[0] if rows is None else rows

    async def _lead(self, kind: Hashable, answerer: Answerer, batch: Batch) -> list[Result] | None:
        """Answer for all. If that fails, give each None, to try alone and meet only its own error."""
        others = self._joining[kind] = []
        answers: list[list[Result]] = []
        try:
            await _while_growing(others)
            with suppress(Exception):
                answers = answerer(batch, *(other for other, _ in others)) if others else []
        finally:
            del self._joining[kind]
            for number, (_, future) in enumerate(others, 1):
                if not future.cancelled():
                    future.set_result(answers[number] if answers else None)
        return answers[0] if answers else None


def _has_decimal_marks(batch: Batch) -> bool:
    return any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in chain(*batch.features.values()))


async def _while_growing(waiting: Sized) -> None:
    """Let the event loop run on. It takes two turns to bring a request from its socket to here."""
    await asyncio.sleep(0)
    seen = 0
    while seen < (seen := len(waiting)):
        await asyncio.sleep(0)
        await asyncio.sleep(0)
