"""The model file: a preamble, a MessagePack tree, raw arrays and a checksum. It holds no code.

See docs/model-format.md.
"""

from __future__ import annotations

import math
import os
import struct
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import xxhash

from textnb.classifiers.base import Classifier
from textnb.errors import ModelError
from textnb.features.text.unicode import TOKENIZER_VERSION
from textnb.storage.tags import classifier_type
from textnb.util.files import AnyPath, replacing

FORMAT_VERSION = 2
_MAGIC = b"\x89TNB\r\n\x1a\n"
_PREAMBLE = struct.Struct("<8sIIQQ")  # magic, format, tokenizer, bytes in the tree, bytes in the file
_CHECKSUM = 8
_TREE_START = _PREAMBLE.size + _CHECKSUM
_ALIGNMENT = 16


class _Array(msgspec.Struct, array_like=True):
    dtype: str
    shape: list[int]
    offset: int  # from the start of the first array


def write(value: Any, path: AnyPath, *, private: bool = False) -> None:
    tree, arrays = encode(value)
    pieces = [tree, bytes(-(_TREE_START + len(tree)) % _ALIGNMENT), *arrays]
    size = _TREE_START + sum(map(len, pieces)) + _CHECKSUM
    preamble = _PREAMBLE.pack(_MAGIC, FORMAT_VERSION, TOKENIZER_VERSION, len(tree), size)
    checksum = xxhash.xxh3_64()
    with replacing(path, private=private) as file:
        for piece in [preamble, xxhash.xxh3_64_digest(preamble), *pieces]:
            checksum.update(piece)
            file.write(piece)
        file.write(checksum.digest())


def encode(value: Any) -> tuple[bytes, list[Any]]:
    """Return the tree, and the buffers that follow it. Equal values give equal bytes."""
    buffers: list[Any] = []

    def place(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray) or item.dtype.kind not in "biuf":
            raise TypeError(f"a model cannot hold {type(item).__name__}")
        stored = np.ascontiguousarray(item, dtype=item.dtype.newbyteorder("<"))
        offset = sum(map(len, buffers))
        buffers.extend([stored.reshape(-1).view(np.uint8).data, bytes(-stored.nbytes % _ALIGNMENT)])
        return _Array(stored.dtype.str, list(item.shape), offset)

    try:
        return msgspec.msgpack.encode(value, enc_hook=place), buffers
    except (UnicodeEncodeError, OverflowError) as error:
        raise ModelError(f"a label or a setting cannot be saved ({error}); change it and train again") from None


def read(path: AnyPath, kind: Any) -> Any:
    """Return the value of this type that the file holds."""
    content, tree_size = _verified(path)
    arrays = content[_TREE_START + tree_size + -(_TREE_START + tree_size) % _ALIGNMENT : -_CHECKSUM]
    restore = partial(_restore, arrays)
    try:
        return msgspec.msgpack.decode(content[_TREE_START : _TREE_START + tree_size].data, type=kind, dec_hook=restore)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise ModelError(f"{path} is damaged ({str(error)[:200]}); restore it or train again") from None


def fingerprint(path: AnyPath) -> bytes | None:
    """Return the checksum that a saved model ends with; None if there is no such file."""
    if Path(path).is_file():
        with suppress(OSError), Path(path).open("rb") as file:
            file.seek(-_CHECKSUM, os.SEEK_END)
            return file.read()
    return None


def is_model(path: AnyPath) -> bool:
    """Say whether a file starts as a model does."""
    with Path(path).open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


class Origin(NamedTuple):
    """A model as it was last read from or written to a file."""

    value: Any
    path: Path
    fingerprint: bytes | None

    @classmethod
    def of(cls, value: Any, path: AnyPath, fingerprint: bytes | None) -> Origin:
        return cls(value, Path(path).resolve(), fingerprint)

    def check_saving(self, value: Any, path: AnyPath) -> None:
        is_update = value is not self.value and Path(path).resolve() == self.path
        if is_update and fingerprint(path) not in (self.fingerprint, None):
            raise ModelError(
                f"{path} has changed since this model was read from it, and saving would undo that; "
                "save under another name, or edit inside `with textnb.updating(path) as model:`"
            )


def _restore(arrays: np.ndarray, wanted: Any, item: Any) -> Any:
    if isinstance(wanted, type) and issubclass(wanted, Classifier):
        return msgspec.convert(item, classifier_type(item["is"]), dec_hook=partial(_restore, arrays))
    return _array(msgspec.convert(item, _Array), arrays)


def _array(entry: _Array, arrays: np.ndarray) -> np.ndarray:
    if entry.dtype not in {np.dtype(code).newbyteorder("<").str for code in "?bhiqBHIQefd"}:
        raise ValueError("an array is not of numbers")
    size = math.prod(entry.shape) * np.dtype(entry.dtype).itemsize
    if min(entry.offset, *entry.shape, 0) < 0 or entry.offset + size > len(arrays):
        raise ValueError("an array lies outside the file")
    return arrays[entry.offset : entry.offset + size].view(entry.dtype).reshape(entry.shape)


def _verified(path: AnyPath) -> tuple[np.ndarray, int]:
    """Return the file's bytes and the size of its tree, having checked the stated sizes before trusting them."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(_TREE_START)
            tree_size, size = _check_preamble(path, head, file.seek(0, 2))
            content = np.empty(size, dtype=np.uint8)
            file.seek(0)
            file.readinto(content.data)
    except OSError as error:
        remedy = "; `textnb train` makes one" if isinstance(error, FileNotFoundError) else ""
        raise ModelError(f"cannot open the model {path}: {error.strerror or error}{remedy}") from None
    if xxhash.xxh3_64_digest(content[:-_CHECKSUM].data) != content[-_CHECKSUM:].tobytes():
        raise ModelError(f"{path} is damaged (its checksum does not match); restore it or train again")
    return content, tree_size


def _check_preamble(path: AnyPath, head: bytes, actual_size: int) -> tuple[int, int]:
    if sum(a != b for a, b in zip(head, _MAGIC, strict=False)) > 1:  # One wrong byte is damage.
        raise ModelError(f"{path} is not a textnb model; `textnb train` makes one")
    if len(head) < _TREE_START:
        raise ModelError(f"{path} is cut short ({actual_size} bytes); restore it or train again")
    if xxhash.xxh3_64_digest(head[: _PREAMBLE.size]) != head[_PREAMBLE.size :]:
        raise ModelError(f"{path} is damaged (its checksum does not match); restore it or train again")
    _, version, tokenizer, tree_size, size = _PREAMBLE.unpack_from(head)
    if version > FORMAT_VERSION or tokenizer > TOKENIZER_VERSION:
        raise ModelError(f"{path} is from a newer textnb (format {version}, tokenizer {tokenizer}); upgrade to open it")
    if actual_size != size:
        fault = "cut short" if actual_size < size else "damaged"
        raise ModelError(f"{path} is {fault} ({actual_size:,} bytes of {size:,}); restore it or train again")
    return tree_size, size
