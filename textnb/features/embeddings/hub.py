"""Where a sentence-embedding model's files are, and what they say about how to use it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from textnb.errors import ModelError, require
from textnb.util.value import Value

TOKENIZER = "tokenizer.json"
# Full precision comes first: a quantized model's vectors differ from one kind of processor to another.
WEIGHTS = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
SETTINGS = ("README.md", "modules.json", "*config.json", "config_sentence_transformers.json")
LONGEST = 8192  # tokens; a tokenizer with no limit gives a huge number as its limit

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class EncoderConfig(Value, frozen=True, tag="Recipe"):
    """How a text is prepared for the network, and how its token vectors become one vector."""

    max_tokens: int
    pooling: tuple[str, ...] = ("mean",)
    normalize: bool = True
    lowercase: bool = False
    prompt: str = ""
    projected: bool = False  # a further layer follows pooling, so the network must give the finished vector

    def __post_init__(self) -> None:
        if not self.pooling or set(self.pooling) - set(_POOLING_FLAGS.values()) or not 2 < self.max_tokens <= LONGEST:
            raise ModelError(f"cannot embed with the pooling {self.pooling} over {self.max_tokens} tokens")


def download(repository: str, revision: str | None, patterns: Sequence[str], *, quiet: bool = False) -> Path:
    """Return the folder, named for its commit, that holds the matching files. A cached commit needs no network."""
    hub = require("huggingface_hub", extra="embed")
    utils = require("huggingface_hub.utils", extra="embed")
    hidden = (quiet or not sys.stderr.isatty()) and not utils.are_progress_bars_disabled()
    try:
        with utils.disable_progress_bars() if hidden else nullcontext():
            return Path(hub.snapshot_download(repository, revision=revision, allow_patterns=[TOKENIZER, *patterns]))
    except (OSError, ValueError, require("huggingface_hub.errors", extra="embed").RepositoryNotFoundError) as error:
        raise ModelError(
            f"cannot get the embedding model {repository!r} ({str(error).strip().splitlines()[0].rstrip('.')})\n"
            "Check the connection and the name: it is 'lsa', a folder, or a Hugging Face id such as "
            "Xenova/all-MiniLM-L6-v2."
        ) from error


def cached_folder(repository: str, revision: str, weights: str) -> Path:
    """Return the folder of one commit, and download it only if this machine lacks it."""
    # The cache's layout is documented, and importing the client to ask it takes longer than a whole `classify`.
    cache = Path(require("huggingface_hub.constants", extra="embed").HF_HUB_CACHE)
    folder = cache / f"models--{repository.replace('/', '--')}" / "snapshots" / revision
    held = (folder / weights).is_file() and (folder / TOKENIZER).is_file()
    return folder if held else download(repository, revision, [f"{weights}*"])


def fingerprint(folder: Path, weights: str) -> str:
    """Digest the tokenizer and the weights, with the files beside them in which a large network keeps its tensors."""
    digest = xxhash.xxh3_128()
    main = folder / weights
    for path in [folder / TOKENIZER, *sorted(p for p in main.parent.iterdir() if p.name.startswith(main.name))]:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def settings_folder(folder: Path) -> Path:
    """Return where the pooling and length limit are. An ONNX export often leaves them with its card's base model."""
    card = folder / "README.md"
    if (folder / "modules.json").exists() or not card.exists():
        return folder
    try:
        base = (require("huggingface_hub", extra="embed").metadata_load(card) or {}).get("base_model")
    except (ValueError, require("yaml", extra="embed").YAMLError):  # It is an ordinary README, and no model card.
        return folder
    base = base[0] if isinstance(base, list) and len(base) == 1 else base
    return download(base, None, SETTINGS, quiet=True) if isinstance(base, str) else folder


def read_config(folder: Path) -> EncoderConfig:
    """Follow the sentence-transformers files. Without them, take the mean of the tokens, at unit length."""
    own = _json(folder / "sentence_bert_config.json")
    limits = (
        own.get("max_seq_length") or _json(folder / "tokenizer_config.json").get("model_max_length"),
        _json(folder / "config.json").get("max_position_embeddings"),
    )
    max_tokens = int(min((limit for limit in limits if limit), default=512))
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in _json(folder / "modules.json")}
    prompts = _json(folder / "config_sentence_transformers.json")
    return EncoderConfig(
        max_tokens=min(max_tokens, LONGEST),
        pooling=_pooling(_json(folder / modules.get("Pooling", "1_Pooling") / "config.json")),
        normalize="Normalize" in modules or not modules,
        lowercase=bool(own.get("do_lower_case")),
        prompt=(prompts.get("prompts") or {}).get(prompts.get("default_prompt_name"), ""),
        projected=bool(modules.keys() - {"Transformer", "Pooling", "Normalize"}),
    )


def _pooling(config: dict[str, Any]) -> tuple[str, ...]:
    named = config.get("pooling_mode") or [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)]
    return (named,) if isinstance(named, str) else tuple(named) or ("mean",)


def _json(path: Path) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes()) if path.exists() else {}
    except msgspec.DecodeError as error:
        raise ModelError(f"{path} is damaged ({error}); get the embedding model again") from None
