"""Which words and columns made a dense model's score, found from the scores of slightly different rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from textnb.data.records import Batch
from textnb.decide.scores import Contributions
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.lsa import LSA
from textnb.features.embeddings.pretrained import Encoder

ScoreRows = Callable[[np.ndarray], np.ndarray]  # (rows, columns) to (rows, classes)

MOST_PHRASES = 32  # Each costs a run of the network.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # kana and Han are written without spaces


def contributions(embedding: Embedding, batch: Batch, score: ScoreRows, centre: np.ndarray) -> Iterator[Contributions]:
    """Yield what each cell adds to a record's scores against `centre`, the average row, and each word against none."""
    for number, row in enumerate(embedding.rows(batch)):
        record = batch.slice(slice(number, number + 1))
        width = embedding.text_width(len(row))
        text = (record.texts or [""])[0]
        origin = np.concatenate([np.zeros(width), centre[width:]])
        names, parts = _column_parts(embedding, record, row - origin)
        if isinstance(embedding.text, LSA):
            terms, vectors = embedding.text.parts(text, record.fields)
            names = names + terms
            parts = np.vstack([parts, np.pad(vectors, ((0, 0), (0, len(row) - width)))])
        values = shares(score, (row + origin) / 2, parts)
        if isinstance(embedding.text, Encoder):
            phrases, losses = _left_out(embedding.text, text, row, score)
            names = names + phrases
            values = np.vstack([values, losses])
        yield Contributions(names, values)


def shares(score: ScoreRows, midpoint: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Split the change in scores between two rows over the `parts` of their difference. Exact for LDA and QDA."""
    return score(midpoint + parts / 2) - score(midpoint - parts / 2)


def _column_parts(embedding: Embedding, record: Batch, move: np.ndarray) -> tuple[list[str], np.ndarray]:
    width = embedding.text_width(len(move))
    table = embedding.schema.columns if embedding.schema else ()
    names = embedding.names[: embedding.given]
    names += [f"{column.name}={' '.join(str(record.features[column.name][0]).split())}" for column in table]
    parts = np.zeros((len(names), len(move)))
    for part, (start, end) in zip(parts, pairwise(embedding.bounds), strict=True):
        part[width + start : width + end] = move[width + start : width + end]
    present = np.flatnonzero(~np.isnan(parts).any(axis=1))
    return [names[at] for at in present], parts[present]


def _left_out(encoder: Encoder, text: str, row: np.ndarray, score: ScoreRows) -> tuple[list[str], np.ndarray]:
    """Return the text's words, or phrases if it is long, and what the scores lose without each."""
    words = [word.span() for word, _ in zip(_WORD.finditer(text), range(encoder.recipe.max_tokens), strict=False)]
    size = max(-(-len(words) // MOST_PHRASES), 1)
    spans = [(words[at][0], words[at : at + size][-1][1]) for at in range(0, len(words), size)]
    vectors = encoder.embed([text[:start] + text[end:] for start, end in spans], keep=False)
    rows = np.tile(row, (len(spans) + 1, 1))
    rows[1:, : vectors.shape[1]] = vectors
    scores = score(rows)
    return [" ".join(text[start:end].split()) for start, end in spans], scores[0] - scores[1:]
