"""The keywords of the Python API, typed so that an editor completes them and a type checker catches a slip.

Each is a flag of the command line, with underscores. None leaves the choice to textnb.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypedDict

from textnb.errors import SettingError

Embed = Callable[[list[str]], Any]  # the caller's own embedding: texts to a matrix


class TrainOptions(TypedDict, total=False):
    """See docs/commands.md."""

    method: str | None
    priors: str | Mapping[Any, float] | None
    calibrate: bool | None
    exact_labels: bool | None
    multi_label: bool | None
    alpha: float | None
    ngrams: int | None
    subwords: bool | None
    min_count: int | None
    max_features: int | None
    stop_words: Iterable[str] | os.PathLike[str] | None
    token_pattern: str | None
    hash_bits: int | None
    embed: str | os.PathLike[str] | Embed | None
    embed_prefix: str | None
    dimensions: int | None
    shrinkage: float | None
    likelihoods: Mapping[str, str] | None
    neighbours: int | None
    bandwidth: float | None
    edges: str | Iterable[str | tuple[str, str]] | None
    bins: int | None


class DecisionOptions(TypedDict, total=False):
    """See docs/decisions.md."""

    costs: str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]] | None
    positive: Any
    threshold: float | None
    max_fpr: float | None
    min_confidence: float | None
    target_accuracy: float | None
    unfamiliar_rate: float | None
    priors: str | Mapping[Any, float] | None
    spam_cutoff: float | None
    ham_cutoff: float | None


def check_keywords(given: Iterable[str], known: Collection[str], kind: str) -> None:
    """Refuse a keyword that is not known, and name the one that was probably meant."""
    for name in given:
        if name not in known:
            import difflib

            close = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known)}"
            raise SettingError(f"there is no {kind} {name!r}; {advice}")
