"""Which words and columns made a dense model's score, found from the scores of slightly different rows."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from textnb.data.records import Batch
from textnb.decide.contributions import Contributions, keys_of
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.lsa import LSA
from textnb.features.embeddings.pretrained import Encoder
from textnb.features.text.bag_of_words import Fields
from textnb.features.text.tokenizer import WORDS

ScoreRows = Callable[[np.ndarray], np.ndarray]  # (rows, columns) to (rows, classes)

_MOST_CELLS = 100_000  # scored at once
MOST_PHRASES = 32  # Each costs a run of the network.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # kana and Han are written without spaces


def contributions(embedding: Embedding, batch: Batch, score: ScoreRows, centre: np.ndarray) -> Contributions:
    """Return what each cell adds to a record's scores against `centre`, the average row, and each word against none."""
    rows = embedding.rows(batch)
    width = embedding.text_width(rows.shape[1])
    origin = np.concatenate([np.zeros(width), centre[width:]])
    midpoints = (rows + origin) / 2
    pieces = [_of_cells(embedding, batch, score, midpoints, rows - origin)] if width < rows.shape[1] else []
    for record, text in enumerate(batch.texts or [""] * len(batch) if embedding.text else ()):
        if isinstance(embedding.text, LSA):
            fields = {tag: column[record : record + 1] for tag, column in batch.fields.items()}
            pieces.append(_of_terms(embedding.text, text, fields, record, score, midpoints[record]))
        elif isinstance(embedding.text, Encoder):
            pieces.append(_left_out(embedding.text, text, record, score, rows[record]))
    return Contributions.join(pieces)


def shares(score: ScoreRows, midpoint: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Split the change in scores between two rows over the `parts` of their difference. Exact for LDA and QDA."""
    return score(midpoint + parts / 2) - score(midpoint - parts / 2)


def _of_cells(
    embedding: Embedding, batch: Batch, score: ScoreRows, midpoints: np.ndarray, moves: np.ndarray
) -> Contributions:
    table = [column.name for column in embedding.schema.columns] if embedding.schema else []
    names = embedding.names[: embedding.given] + table
    bounds = np.add(embedding.bounds, embedding.text_width(moves.shape[1]))
    covers = bounds.searchsorted(np.arange(moves.shape[1]), side="right") - 1 == np.arange(len(names))[:, None]
    filled = np.diff(np.pad(np.isnan(moves).cumsum(axis=1), ((0, 0), (1, 0)))[:, bounds]) == 0
    records, columns = filled.nonzero()
    step = _MOST_CELLS // moves.shape[1] + 1
    values = [
        shares(score, midpoints[records[some]], np.where(covers[columns[some]], moves[records[some]], 0))
        for some in (slice(start, start + step) for start in range(0, len(records) or 1, step))
    ]

    def name(row: int, column: int) -> str:
        if column < embedding.given:
            return names[column]
        return f"{names[column]}={' '.join(str(batch.features[names[column]][row]).split())}"

    return Contributions.of_cells(names, filled, np.concatenate(values), name)


def _of_terms(
    lsa: LSA, text: str, fields: Fields, record: int, score: ScoreRows, midpoint: np.ndarray
) -> Contributions:
    terms = lsa.analyzer.terms([text], fields)
    occurrences, vectors = lsa.parts(terms)
    parts = np.zeros((len(vectors), len(midpoint)))
    parts[:, : vectors.shape[1]] = vectors
    return Contributions.of_terms(terms, occurrences, np.full(len(parts), record), shares(score, midpoint, parts))


def _left_out(encoder: Encoder, text: str, record: int, score: ScoreRows, row: np.ndarray) -> Contributions:
    """Return what the scores lose without each of the text's words, or of its phrases if it is long."""
    words = [word.span() for word, _ in zip(_WORD.finditer(text), range(encoder.recipe.max_tokens), strict=False)]
    size = max(-(-len(words) // MOST_PHRASES), 1)
    spans = [(words[at][0], words[at : at + size][-1][1]) for at in range(0, len(words), size)]
    vectors = encoder.embed([text[:start] + text[end:] for start, end in spans], keep=False)
    rows = np.tile(row, (len(spans) + 1, 1))
    rows[1:, : vectors.shape[1]] = vectors
    scores = score(rows)
    phrases = [" ".join(text[start:end].split()) for start, end in spans]
    records = np.full(len(phrases), record)
    return Contributions(records, _keys(phrases), scores[0] - scores[1:], lambda at: [phrases[each] for each in at])


def _keys(phrases: list[str]) -> np.ndarray:
    """Give a lone word the key of its term, so that a blend shows it once."""
    keys = keys_of(phrases)
    terms = WORDS.terms(phrases)
    is_word = terms.sizes == 1
    keys[is_word] = terms.keys[terms.bounds[:-1][is_word]]
    return keys
