"""A pretrained sentence-embedding model, from the Hugging Face hub or a folder."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash
from msgspec.structs import replace

from textnb.errors import ModelError
from textnb.features.embeddings import hub
from textnb.features.embeddings.lsa import LSA, joined
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.features.embeddings.onnx import OnnxNetwork

TEXTS_AT_ONCE = 2048  # sorted by length together, and saved together, so that an interrupted run keeps its work
FEWEST_CACHED = 16  # so that single messages passing through a server leave nothing on disk


class Encoder(Value, frozen=True, tag="Encoder"):
    """Which model made the vectors. Its weights are not saved, but no other weights are accepted in their place."""

    source: str  # a hub id, or an absolute path
    revision: str | None  # the hub's commit; None for a folder
    weights: str  # the ONNX file, within the folder
    fingerprint: str  # of the weights and the tokenizer
    recipe: hub.EncoderConfig
    lsa: LSA | None = None  # joined to each vector, so that the words of the user's own texts count too

    @classmethod
    def find(cls, name: str, prefix: str | None = None) -> Encoder:
        """Open FOLDER or OWNER/MODEL[@REVISION]. Either may go on to name an .onnx file within it.

        A `prefix` goes before each text, in place of any default prompt that the model has.
        """
        path = Path(name).expanduser().absolute()
        if path.exists():
            folder, choices = _split_path(path)
            source = str(folder)
            revision = None
            recipe = hub.read_config(_settings_beside(folder))
        elif name.startswith((".", "/", "~")):
            raise ModelError(f"there is no folder {name}; --embed takes 'lsa', a folder or a Hugging Face id")
        else:
            source, wanted, choices = _split_id(name)
            folder = hub.download(source, wanted, hub.SETTINGS, quiet=True)
            revision = folder.name
            recipe = hub.read_config(hub.settings_folder(folder))
        if prefix is not None:
            recipe = replace(recipe, prompt=prefix)
        for weights in choices:
            if revision:
                hub.download(source, revision, [f"{weights}*"])
            if (folder / weights).is_file() and (folder / hub.TOKENIZER).is_file():
                return cls(source, revision, weights, hub.fingerprint(folder, weights), recipe)
        raise ModelError(
            f"{name} lacks {choices[0]} or {hub.TOKENIZER}; use an ONNX export, such as Xenova/all-MiniLM-L6-v2"
        )

    def __str__(self) -> str:
        name = f"{self.source} at {self.revision[:10]}" if self.revision else self.source
        return f"{name} and {self.lsa}" if self.lsa else name

    def describe(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "revision": self.revision or self.fingerprint,
            "weights": self.weights,
            "pooling": "+".join(self.recipe.pooling),
            "unit_length": self.recipe.normalize,
            "max_tokens": self.recipe.max_tokens,
            "prefix": self.recipe.prompt,
        }

    def embed(self, texts: Sequence[str], *, keep: bool = True) -> np.ndarray:
        """Return one float32 row per text, zeros for a blank one. Unless told not to `keep` them, cache the rows."""
        rows = self._pretrained(texts, keep)
        return joined(rows, self.lsa.embed(texts, {})) if self.lsa else rows

    def _pretrained(self, texts: Sequence[str], keep: bool) -> np.ndarray:
        from tqdm import tqdm

        from textnb.features.embeddings.cache import VectorCache

        _ = self._checked_folder  # Another revision is refused even if every vector is cached.
        encoded = [text.encode(errors="replace") for text in texts]
        seed = xxhash.xxh3_64_intdigest(f"{self.fingerprint} {self.recipe}".encode())
        keys = [xxhash.xxh3_128_digest(text, seed) for text in encoded]
        with VectorCache(enabled=keep and len(texts) >= FEWEST_CACHED) as cache:
            known = cache.get(keys)
            pending = [(key, text) for key, text in dict(zip(keys, encoded, strict=True)).items() if key not in known]
            with tqdm(desc="Embedding", total=len(pending), unit=" texts", disable=None, leave=False, delay=1) as bar:
                for start in range(0, len(pending), TEXTS_AT_ONCE):
                    some = dict(pending[start : start + TEXTS_AT_ONCE])
                    vectors = self._network.run([text.decode() for text in some.values()], bar.update)
                    computed = dict(zip(some, vectors, strict=True))
                    cache.put(computed)
                    known |= computed
        rows = np.stack([known[key] for key in keys]) if keys else self._pretrained([""], keep)[:0]
        rows[[not text.strip() for text in texts]] = 0
        return rows

    @cached_property
    def _network(self) -> OnnxNetwork:
        from textnb.features.embeddings.onnx import OnnxNetwork

        return OnnxNetwork(self._checked_folder, self.weights, self.recipe)

    @cached_property
    def _checked_folder(self) -> Path:
        folder = self._folder()
        if not (folder / self.weights).is_file() or not (folder / hub.TOKENIZER).is_file():
            raise ModelError(
                f"the embedding model is not in {folder}; put it back, or set TEXTNB_EMBED_FOLDER to where it is now"
            )
        if hub.fingerprint(folder, self.weights) != self.fingerprint:
            raise ModelError(
                f"{folder} holds another revision of the embedding model than this model was trained with; "
                "restore that revision, or train again"
            )
        return folder

    def _folder(self) -> Path:
        if moved := os.environ.get("TEXTNB_EMBED_FOLDER"):
            return Path(moved)
        return hub.cached_folder(self.source, self.revision, self.weights) if self.revision else Path(self.source)


def _settings_beside(folder: Path) -> Path:
    """Find a folder's settings as for a hub id, so that both give the same vectors. A folder must also work offline."""
    try:
        return hub.settings_folder(folder)
    except ModelError:
        logging.getLogger("textnb").warning(
            "The base model named in %s cannot be reached, so its pooling and length limit are not used. "
            "To use them offline, copy its modules.json, sentence_bert_config.json and 1_Pooling into the folder.",
            folder / "README.md",
        )
        return folder


def _split_path(path: Path) -> tuple[Path, Sequence[str]]:
    if path.is_dir():
        return path, hub.WEIGHTS
    folder = path.parent if (path.parent / hub.TOKENIZER).exists() else path.parent.parent
    return folder, [path.relative_to(folder).as_posix()]


def _split_id(name: str) -> tuple[str, str | None, Sequence[str]]:
    name, _, revision = name.partition("@")
    parts = name.split("/", 2)
    return "/".join(parts[:2]), revision or None, parts[2:] or hub.WEIGHTS
