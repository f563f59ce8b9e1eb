"""Records as dense rows, for the methods that need them: text embedded, vectors as given, and table columns."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from textnb.arrays import offsets
from textnb.decide.scores import Scores
from textnb.errors import InputError, SettingError
from textnb.methods.job import Job
from textnb.records import Batch
from textnb.sampling import Budget
from textnb.summary import Summary
from textnb.text import lsa
from textnb.text.columns import Schema
from textnb.text.encoder import Encoder
from textnb.value import Value

FITTING = Budget(rows=50_000, characters=50_000_000)  # enough to learn LSA or a table's categories from
LARGEST = 1e100  # Squares of such numbers must still add up within a float.
_ROWS_AT_ONCE = 10_000
_LSA_SETTINGS = ("dimensions", "ngrams", "min_count", "max_features", "stop_words", "token_pattern", "hash_bits")


class Embedding(Value, frozen=True, tag="Embedding"):
    """A row is the text's vector or the given one, then the table's columns. NaN marks a missing cell."""

    text: lsa.LSA | Encoder | None = None
    given: int = 0  # the width of the records' own vectors, which stand in for their text
    schema: Schema | None = None

    @classmethod
    def fit(cls, job: Job, batch: Batch, copies: np.ndarray) -> Embedding:
        """Follow the job's settings, learning what has to be learned from a sample such as `first_look` gives."""
        check_settings(job)
        schema = Schema.for_dense(batch.features, copies) if batch.features else None
        if batch.vectors is not None:
            return cls(None, batch.vectors.shape[1], schema)
        if batch.texts is None:
            return cls(None, 0, schema)
        if job.settings.embed in (None, "lsa"):
            return cls(_fit_lsa(job, batch), 0, schema)
        return cls(Encoder.find(str(job.settings.embed)), 0, schema)

    @property
    def in_workers(self) -> bool:
        """ONNX Runtime already uses every core, and vectors cost more to send than to use."""
        return not self.given and not isinstance(self.text, Encoder)

    def rows(self, batch: Batch) -> np.ndarray:
        """Return a matrix of floats. A text that says nothing is a row of zeros."""
        pieces = []
        if isinstance(self.text, lsa.LSA):
            pieces.append(self.text.embed(batch.texts or [""] * len(batch), batch.fields))
        elif self.text is not None:
            pieces.append(self.text.embed(batch.texts or [""] * len(batch)))
        if self.given:
            pieces.append(_checked(self._given(batch), "the vectors"))
        if self.schema is not None:
            pieces.append(_checked(self.schema.dense(batch.features), "the columns"))
        return pieces[0] if len(pieces) == 1 else np.hstack(pieces)

    def scored(self, batch: Batch, score: Callable[[np.ndarray], np.ndarray]) -> Scores:
        """Apply a function of rows to the records, a few thousand at a time: a text's vector can dwarf the text."""
        blocks = map(self.rows, batch.pieces(_ROWS_AT_ONCE))
        return Scores(*map(np.concatenate, zip(*((score(rows), self.evidence(rows)) for rows in blocks), strict=True)))

    def as_if_new(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows of records that this was fitted on as they would be had it not been, for held-out scores."""
        if not isinstance(self.text, lsa.LSA):
            return rows
        width = self.text_width(rows.shape[1])
        return np.hstack([self.text.as_if_new(rows[:, :width]), rows[:, width:]])

    def evidence(self, rows: np.ndarray) -> np.ndarray:
        """Tell which rows say anything at all."""
        width = self.text_width(rows.shape[1])
        return rows[:, :width].any(axis=1) | ~np.isnan(rows[:, width:]).all(axis=1)

    def text_width(self, columns: int) -> int:
        """Return how many of a row's leading columns come from its text."""
        return 0 if self.text is None else columns - (len(self.schema.names) if self.schema else 0)

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns that do not come from text."""
        return [f"dimension {number + 1}" for number in range(self.given)] + (self.schema.names if self.schema else [])

    @cached_property
    def bounds(self) -> list[int]:
        """Where, among those, each given dimension and each table column starts; then where the last one ends."""
        table = [1 if c.numeric else len(c.indicated) for c in self.schema.columns] if self.schema else []
        return offsets(np.array([1] * self.given + table, dtype=np.intp)).tolist()

    def recipe(self) -> Any:
        """Return what two models must share for their rows to mean the same."""
        text = (self.text.fingerprint, self.text.recipe) if isinstance(self.text, Encoder) else self.text
        return text, [name.casefold() for name in self.names]

    def __str__(self) -> str:
        parts = [str(self.text)] if self.text is not None else []
        parts += [f"vectors of {self.given:,} dimensions"] if self.given else []
        if self.schema is not None:
            parts.append(f"{len(self.schema.columns):,} column{'s' * (len(self.schema.columns) > 1)}")
        return " and ".join(parts)

    def _given(self, batch: Batch) -> np.ndarray:
        vectors = np.asarray(batch.vectors)
        if vectors.shape[1:] != (self.given,):
            raise InputError(f"the vectors have {vectors.shape[-1]:,} dimensions, but the model's had {self.given:,}")
        return vectors if vectors.dtype in (np.float32, np.float64) else vectors.astype(np.float64)


def first_look(job: Job) -> Summary:
    """Return a summary to fit an embedding on. A modest amount of text is sampled whole."""
    check_settings(job)
    whole = not job.data.columns.features and job.data.size is not None and job.data.size <= FITTING.characters // 2
    return job.summarize(None, None if whole else FITTING, again=True, in_workers=not job.data.vectors)


def check_settings(job: Job) -> None:
    """Refuse settings that would have no effect, before any long work."""
    settings, columns = job.settings, job.data.columns
    has_text = not job.data.vectors and bool(columns.text or not columns.features)
    if settings.embed not in (None, "callable") and not has_text:
        raise SettingError("--embed turns text into vectors, but these records are already vectors or table rows")
    if settings.method != "blend" and (not has_text or settings.embed not in (None, "lsa")):
        for name in (name for name in _LSA_SETTINGS if getattr(settings, name)):
            raise SettingError(f"--{name.replace('_', '-')} applies here only to text under --embed lsa")
    if (settings.dimensions or 0) > lsa.MOST_DIMENSIONS:
        raise SettingError(f"--dimensions can be at most {lsa.MOST_DIMENSIONS:,}, not {settings.dimensions:,}")


def _fit_lsa(job: Job, batch: Batch) -> lsa.LSA:
    batch, settings = batch.slice(slice(FITTING.rows)), job.settings
    texts = batch.texts or []
    analyzer = settings.analyzer(ngrams=2 if lsa.needs_pairs(texts) else 1)
    limits = settings.min_count, settings.max_features or lsa.MOST_TERMS
    return lsa.LSA.fit(texts, batch.fields, analyzer, *limits, settings.dimensions)


def _checked(rows: np.ndarray, what: str) -> np.ndarray:
    largest = max(abs(float(extreme.reduce(rows, axis=None, initial=0))) for extreme in (np.fmax, np.fmin))
    if largest > LARGEST:
        raise InputError(f"{what} hold a number of size {largest:g}; correct it, or leave it empty (NaN) if unknown")
    return rows
