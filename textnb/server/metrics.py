"""The figures at /metrics. No client can add a series at will, so their number is bounded."""

from collections import Counter as Tally
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from prometheus_client.exposition import choose_encoder

from textnb.server.bodies import Buffers
from textnb.server.resident import Resident

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_MOST_LABELS = 200  # A model can have thousands, and clients can teach it more.
_OTHER_LABELS = "(other)"


class Metrics:
    def __init__(self, resident: Resident, buffers: Buffers) -> None:
        self._resident = resident
        self._registry = registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "textnb", "registry": registry}
        requests = Counter("requests", "Requests answered.", ["protocol", "operation", "code"], **ours)
        seconds = Histogram("request_seconds", "Time to answer.", ["protocol", "operation"], buckets=_SECONDS, **ours)
        # Looking a series up takes several times as long as adding to it.
        self._requests = cache(requests.labels)
        self._seconds = cache(seconds.labels)
        self._predictions = Counter("predictions", "Records classified.", ["label", "status"], **ours)
        self._labels: set[str] = set()
        self.predictions = Tally[tuple[str, str]]()  # by label and status, since the last scrape
        self._learned = Counter("learned_records", "Records that clients taught.", **ours)
        self._forgotten = Counter("forgotten_records", "Records that clients had forgotten.", **ours)
        self._model = Info("model", "The shared model in use.", **ours)
        Gauge("model_records", "Records that it knows.", **ours).set_function(lambda: resident.current.model.records)
        Gauge("model_stale", "1 if its file has become unusable.", **ours).set_function(lambda: bool(resident.trouble))
        Gauge("buffered_bytes", "Bytes of the large requests under way.", **ours).set_function(lambda: buffers.total)
        ProcessCollector(registry=registry)

    def count_request(self, protocol: str, operation: str, code: int, seconds: float) -> None:
        self._requests(protocol, operation, code).inc()
        self._seconds(protocol, operation).observe(seconds)

    def count_lesson(self, learned: int, forgotten: int) -> None:
        self._learned.inc(learned)
        self._forgotten.inc(forgotten)

    def exposition(self, accepted_types: str) -> tuple[bytes, str]:
        """Return the reply to a scrape, and its content type."""
        self._publish_predictions()
        self._model.info({"fingerprint": self._resident.current.fingerprint or ""})
        encode, content_type = choose_encoder(accepted_types)
        return encode(self._registry), content_type

    def _publish_predictions(self) -> None:
        for (label, status), count in self.predictions.items():
            if len(self._labels) < _MOST_LABELS:
                self._labels.add(label)
            self._predictions.labels(label if label in self._labels else _OTHER_LABELS, status).inc(count)
        self.predictions.clear()
