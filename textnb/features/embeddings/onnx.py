"""Running a sentence-embedding network in ONNX Runtime."""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from textnb.errors import ModelError, require
from textnb.features.embeddings.hub import TOKENIZER, EncoderConfig
from textnb.util.arrays import run_offsets, unit_length
from textnb.util.threads import cores

BATCH_TOKENS = 512

# From (texts, tokens, dimensions), without padding, to (texts, dimensions).
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[:, 0],
    "lasttoken": lambda tokens: tokens[:, -1],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=1, weights=np.arange(tokens.shape[1]) + 1),
}
INPUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape, dtype=ids.dtype)[1],
}


class OnnxNetwork:
    """Only texts of equal length are run together, so nothing is padded and no text affects another's vector."""

    def __init__(self, folder: Path, weights: str, recipe: EncoderConfig) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime reports each session to its makers
        runtime = require("onnxruntime", extra="embed")
        tokenizers = require("tokenizers", extra="embed")
        self._recipe = recipe
        self._path = folder / weights
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # A batch to each core scales better than the cores sharing each batch.
        options.log_severity_level = 4
        with _naming_in_errors(folder / TOKENIZER):
            tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(recipe.max_tokens)
            self._tokenizer = tokenizer.compile()
        with _naming_in_errors(self._path):
            self._session = runtime.InferenceSession(self._path, options, providers=["CPUExecutionProvider"])
            with self._path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
                # This operator takes its scale from the whole batch, so such a network gets one text at a time.
                self._batch_tokens = BATCH_TOKENS if graph.find(b"DynamicQuantize") < 0 else 1
        self._inputs = [given.name for given in self._session.get_inputs() if given.name in INPUTS]
        self._output = self._choose_output([output.name for output in self._session.get_outputs()])

    def _choose_output(self, names: list[str]) -> str:
        known = [name for name in ("sentence_embedding", "last_hidden_state", "token_embeddings") if name in names]
        if not known or (self._recipe.projected and known[0] != "sentence_embedding"):
            raise ModelError(
                f"{self._path} gives {', '.join(names)}, not the model's sentence embedding; "
                "use an export made for sentence-transformers or for feature extraction"
            )
        return known[0]

    def run(self, texts: Sequence[str], advance: Callable[[int], object]) -> np.ndarray:
        """Return a float32 row for each of one or more texts."""
        prepared = [(self._recipe.prompt + text).strip() for text in texts]
        encodings = self._tokenizer.encode_batch([t.lower() for t in prepared] if self._recipe.lowercase else prepared)
        batches = list(self._batches(np.array([len(encoding) for encoding in encodings])))
        ids = [np.array([encodings[row].ids or [0] for row in rows], dtype=np.int64) for rows in batches]
        results = []
        with ThreadPoolExecutor(cores()) as pool:
            for vectors in pool.map(self._vectors, ids):
                results.append(vectors)
                advance(len(vectors))
        return np.concatenate(results)[np.argsort(np.concatenate(batches))]

    def _batches(self, lengths: np.ndarray) -> Iterator[np.ndarray]:
        order = np.argsort(lengths)
        for rows in np.split(order, run_offsets(lengths[order])[1:-1]):
            size = max(self._batch_tokens // max(lengths[rows[0]], 1), 1)
            yield from np.split(rows, range(size, len(rows), size))

    def _vectors(self, ids: np.ndarray) -> np.ndarray:
        with _naming_in_errors(self._path):
            (vectors,) = self._session.run([self._output], {name: INPUTS[name](ids) for name in self._inputs})
        vectors = vectors.astype(np.float32, copy=False)
        if vectors.ndim == 3:
            vectors = np.hstack([POOLINGS[mode](vectors) for mode in self._recipe.pooling], dtype=np.float32)
        return unit_length(vectors) if self._recipe.normalize else vectors


@contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no other common base.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot use {path} ({cause}); get the embedding model again, or choose another") from error
