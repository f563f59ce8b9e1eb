"""What the classifiers of dense rows share: fitting an embedding as the settings ask, and scoring through it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.engine.job import Job
from textnb.engine.sampling import Budget
from textnb.engine.summary import Summary
from textnb.errors import SettingError
from textnb.features.embeddings import lsa
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.pretrained import Encoder
from textnb.features.table.schema import Schema
from textnb.features.text.tokenizer import analyzer_for

OfRows = Callable[[np.ndarray], np.ndarray]

FITTING = Budget(rows=50_000, characters=50_000_000)  # enough to learn LSA or a table's categories from
_ROWS_AT_ONCE = 10_000
_LSA_SETTINGS = ("dimensions", "ngrams", "min_count", "max_features", "stop_words", "token_pattern", "hash_bits")


def fit_embedding(job: Job, batch: Batch, copies: np.ndarray, classes: np.ndarray | None = None) -> Embedding:
    """Follow the job's settings, learning what has to be learned from a sample such as `first_look` gives."""
    check_settings(job)
    schema = Schema.for_dense(batch.features, copies, classes) if batch.features else None
    if batch.vectors is not None:
        return Embedding(None, batch.vectors.shape[1], schema)
    if batch.texts is None:
        return Embedding(None, 0, schema)
    if job.settings.embed in (None, "lsa"):
        return Embedding(_fit_lsa(job, batch), 0, schema)
    return Embedding(Encoder.find(str(job.settings.embed), job.settings.embed_prefix), 0, schema)


def score_embedded(embedding: Embedding, batch: Batch, score: OfRows, familiarity: OfRows | None = None) -> Scores:
    """Apply functions of rows to the records, a few thousand at a time, as a vector can be larger than its text."""
    blocks = map(embedding.rows, batch.pieces(_ROWS_AT_ONCE))
    return Scores.join(
        [Scores(score(rows), embedding.evidence(rows), familiarity(rows) if familiarity else None) for rows in blocks]
    )


def first_look(job: Job, held_out: bool = False) -> Summary:
    """Return a summary to fit an embedding on, and for `held_out` scores if asked. Modest data is sampled whole."""
    check_settings(job)
    whole = not job.data.columns.features and job.data.size is not None and job.data.size <= FITTING.characters // 2
    budget = None if whole else FITTING
    return job.summarize(None, budget, again=True, in_workers=not job.data.vectors, held_out=held_out)


def check_settings(job: Job) -> None:
    """Refuse settings that would have no effect, before any long work."""
    settings = job.settings
    columns = job.data.columns
    has_text = not job.data.vectors and bool(columns.text or not columns.features)
    if settings.embed not in (None, "callable") and not has_text:
        raise SettingError("--embed turns text into vectors, but these records are already vectors or table rows")
    if settings.method != "blend" and (not has_text or settings.embed not in (None, "lsa")):
        for name in (name for name in _LSA_SETTINGS if getattr(settings, name)):
            raise SettingError(f"--{name.replace('_', '-')} applies here only to text under --embed lsa")
    if settings.embed_prefix is not None and settings.embed in (None, "lsa", "callable"):
        raise SettingError("--embed-prefix is for a pretrained model; name one with --embed")
    if (settings.dimensions or 0) > lsa.MOST_DIMENSIONS:
        raise SettingError(f"--dimensions can be at most {lsa.MOST_DIMENSIONS:,}, not {settings.dimensions:,}")


def _fit_lsa(job: Job, batch: Batch) -> lsa.LSA:
    batch = batch.slice(slice(FITTING.rows))
    settings = job.settings
    texts = batch.texts or []
    analyzer = analyzer_for(settings, ngrams=2 if lsa.needs_pairs(texts) else 1)
    limits = settings.min_count, settings.max_features or lsa.MOST_TERMS
    return lsa.LSA.fit(texts, batch.fields, analyzer, *limits, settings.dimensions)
