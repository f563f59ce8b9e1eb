"""Results for HTTP requests. Much of what a small batch costs is fixed, so those that arrive together are joined."""

import asyncio
from collections.abc import Hashable, Iterator, Sized
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from textnb.data.labels import label_text
from textnb.data.records import Batch, Dataset, HeldPart
from textnb.engine.scheduling import make_workers
from textnb.predictor import Predictor
from textnb.server.http.api import Result

_SCORES_AT_ONCE = 1_000_000  # however many classes there are


class Answerer(NamedTuple):
    """A version of the model under a policy, and what is wanted of it."""

    predictor: Predictor
    probabilities: bool
    explain: bool
    top: int | None

    def __call__(self, *batches: Batch) -> list[list[Result]]:
        """Return the results for each batch."""
        batch = batches[0] if len(batches) == 1 else Batch.join(batches)
        ids = chain.from_iterable([each.ids or _default_ids(each.count) for each in batches])
        most = _SCORES_AT_ONCE // len(self.predictor.decider.decisions) + 1
        pieces = list(batch.pieces(most))
        predictor = self.predictor
        if len(pieces) > 1:  # Estimated priors go by all of them.
            predictor, _ = predictor.adapted(Dataset(lambda: map(HeldPart, pieces, repeat(0))), make_workers(1))
        rows = chain.from_iterable([self._results(predictor, piece, ids) for piece in pieces])
        return [list(islice(rows, each.count)) for each in batches]

    def _results(self, predictor: Predictor, batch: Batch, ids: Iterator[Any]) -> list[Result]:
        predictions, explanations = predictor.explain(batch, self.top) if self.explain else (predictor(batch), ())
        labels = map(label_text if predictor.state.settings.multi_label else str, predictions.labels)
        numbers = predictions.probability.tolist(), predictions.log_odds.tolist()
        rows = list(map(Result, islice(ids, len(batch)), labels, *numbers, predictions.status))
        if self.probabilities:
            names = list(map(str, predictor.state.labels))
            for row, shares in zip(rows, predictions.probabilities.tolist(), strict=True):
                row.probabilities = dict(zip(names, shares, strict=True))
        for row, why in zip(rows, explanations, strict=False):
            row.evidence = why.evidence
        return rows

    @property
    def judges_each_alone(self) -> bool:
        """Under estimated priors, each record's result depends on the others in its batch."""
        return not self.predictor.decider.policy.estimates_priors


@lru_cache(maxsize=4)
def _default_ids(count: int) -> list[str]:
    return list(map(str, range(1, count + 1)))


class Batcher:
    """The first request of a kind answers for those that have arrived with it. It never waits idle for more."""

    def __init__(self) -> None:
        self._joining: dict[Hashable, list[tuple[Batch, asyncio.Future[list[Result] | None]]]] = {}

    async def results(self, answerer: Answerer, batch: Batch) -> list[Result]:
        kind = answerer, batch.texts is None, batch.vectors is None, batch.digests is None, *batch.features
        if not answerer.judges_each_alone or (batch.features and _has_decimal_marks(batch)):
            rows = None
        elif kind in self._joining:
            future = asyncio.get_running_loop().create_future()
            self._joining[kind].append((batch, future))
            rows = await future
        else:
            rows = await self._answer_for_all(kind, answerer, batch)
        return answerer(batch)[0] if rows is None else rows

    async def _answer_for_all(self, kind: Hashable, answerer: Answerer, batch: Batch) -> list[Result] | None:
        """If the joined batch fails, each request gets None. It then tries alone, and meets only its own error."""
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
    """Whether "1,500" is one and a half depends on its column, and another request's cells must not decide that."""
    return any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in chain(*batch.features.values()))


async def _while_growing(waiting: Sized) -> None:
    """Let the event loop run until no more arrive. It takes two turns to bring a request from its socket to here."""
    await asyncio.sleep(0)
    seen = 0
    while seen < len(waiting):
        seen = len(waiting)
        await asyncio.sleep(0)
        await asyncio.sleep(0)
