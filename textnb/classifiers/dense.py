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

FITTING = Budget(rows=50_000, characters=50_000_000)  # enough to learn LSA or a table's categories from
_ROWS_AT_ONCE = 10_000
_LSA_SETTINGS = ("dimensions", "ngrams", "min_count", "max_features", "stop_words", "token_pattern", "hash_bits")


def fit_embedding(job: Job, batch: Batch, copies: np.ndarray) -> Embedding:
    """Follow the job's settings, learning what has to be learned from a sample such as `first_look` gives."""
    check_settings(job)
    schema = Schema.for_dense(batch.features, copies) if batch.features else None
    if batch.vectors is not None:
        return Embedding(None, batch.vectors.shape[1], schema)
    if batch.texts is None:
        return Embedding(None, 0, schema)
    if job.settings.embed in (None, "lsa"):
        return Embedding(_fit_lsa(job, batch), 0, schema)
    return Embedding(Encoder.find(str(job.settings.embed)), 0, schema)


def score_embedded(embedding: Embedding, batch: Batch, score: Callable[[np.ndarray], np.ndarray]) -> Scores:
    """Apply a function of rows to the records, a few thousand at a time: a text's vector can dwarf the text."""
    blocks = map(embedding.rows, batch.pieces(_ROWS_AT_ONCE))
    values, evidence = zip(*((score(rows), embedding.evidence(rows)) for rows in blocks), strict=True)
    return Scores(np.concatenate(values), np.concatenate(evidence))


def first_look(job: Job) -> Summary:
    """Return a summary to fit an embedding on. A modest amount of text is sampled whole."""
    check_settings(job)
    whole = not job.data.columns.features and job.data.size is not None and job.data.size <= FITTING.characters // 2
    return job.summarize(None, None if whole else FITTING, again=True, in_workers=not job.data.vectors)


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
    if (settings.dimensions or 0) > lsa.MOST_DIMENSIONS:
        raise SettingError(f"--dimensions can be at most {lsa.MOST_DIMENSIONS:,}, not {settings.dimensions:,}")


def _fit_lsa(job: Job, batch: Batch) -> lsa.LSA:
    batch = batch.slice(slice(FITTING.rows))
    settings = job.settings
    texts = batch.texts or []
    analyzer = analyzer_for(settings, ngrams=2 if lsa.needs_pairs(texts) else 1)
    limits = settings.min_count, settings.max_features or lsa.MOST_TERMS
    return lsa.LSA.fit(texts, batch.fields, analyzer, *limits, settings.dimensions)
