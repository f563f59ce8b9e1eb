"""Give a model's classifier records in the form that it was trained on."""

import copy
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from textnb.data.records import Batch, Dataset, HeldPart, Part
from textnb.engine.workers import Workers
from textnb.errors import InputError, ModelError
from textnb.keywords import Embed
from textnb.storage.state import State

CALLABLE = "callable"  # the `embed` setting of a model whose embedding is the caller's own function


def prepared(batch: Batch, state: State, embed: Embed | None) -> Batch:
    inputs = state.inputs
    batch = as_read(inputs.reading_rules, batch)
    if inputs.vectors and batch.vectors is None:
        if state.settings.embed != CALLABLE:
            raise InputError("this model was trained on vectors; give one per record (--vectors FILE.npy)")
        if embed is None:
            raise ModelError("this model embeds text with a Python function; open it with load(path, embed=...)")
        return embedded(batch, embed)
    if (features := inputs.columns.features) and not batch.features:
        if batch.vectors is None or batch.vectors.shape[1] != len(features):
            raise InputError(f"this model classifies table rows; it needs the columns {', '.join(features)}")
        return replace(batch, features=dict(zip(features, batch.vectors.T, strict=True)), vectors=None)
    if batch.texts is None and not inputs.vectors and not features:
        raise InputError("this model classifies text; pass strings, such as one column of a table")
    return batch


def as_read(rules: int, batch: Batch) -> Batch:
    """A model's counts fit only the text that its own release took from a message or a web page."""
    if rules > 1 or batch.raw is None:
        return batch
    from textnb.mail.released import as_released

    return as_released(batch)


def usable_workers(workers: Workers, state: State, embed: Embed | None) -> Workers:
    """The caller's own function stays in the caller's process: it might not pickle, or might hold a GPU."""
    return workers if state.classifier.in_workers and embed is None else workers.alone()


def embedded(batch: Batch, embed: Embed) -> Batch:
    from textnb.readers.from_python import as_vectors

    vectors = as_vectors(embed(list(batch.texts or ())))
    if len(vectors) != len(batch):
        raise InputError(f"the embedding function returned {len(vectors):,} vectors for {len(batch):,} texts")
    return replace(batch, vectors=vectors)


def with_vectors(data: Dataset, add_vectors: Callable[[Batch], Batch]) -> Dataset:
    """Add vectors to each batch as it is read."""

    def parts() -> Iterator[Part]:
        return (HeldPart(add_vectors(part.read()), part.size) for part in data.parts())

    result = copy.copy(data)
    result.parts = parts
    result.vectors = True
    return result
