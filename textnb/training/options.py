"""Keyword arguments and command-line options to `Settings`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from textnb.decide.priors import parse_priors
from textnb.errors import SettingError
from textnb.features.text.tokenizer import analyzer_for
from textnb.keywords import TrainOptions, check_keywords
from textnb.settings import Settings, flag


def parse_settings(options: Mapping[str, Any]) -> Settings:
    given = {name: _plain(value) for name, value in options.items() if value is not None}
    check_keywords(options, TrainOptions.__annotations__, "setting")
    if "priors" in given:
        given["priors"] = parse_priors(given["priors"])
    if isinstance(given.get("edges"), list | tuple):
        given["edges"] = ",".join(edge if isinstance(edge, str) else "->".join(edge) for edge in given["edges"])
    if "stop_words" in given:
        given["stop_words"] = stop_words(options["stop_words"])
    try:
        settings = msgspec.convert(given, Settings)
    except msgspec.ValidationError as error:
        raise SettingError(f"a setting has the wrong type: {error}") from None
    settings.check()
    analyzer_for(settings)  # Refuses a bad pattern or n-gram length before any data is read.
    return settings


def settings_like(theirs: Settings, options: Mapping[str, Any]) -> Settings:
    """Return another model's settings, and refuse any option that would change them."""
    asked = parse_settings({**theirs.given(), **{name: value for name, value in options.items() if value is not None}})
    for name in asked.given().keys() | theirs.given().keys():
        if getattr(asked, name) != getattr(theirs, name):
            raise SettingError(f"--like takes every setting from that model; leave out {flag(name)}")
    return theirs


def stop_words(words: Any) -> tuple[str, ...]:
    """Take the words themselves, or the path of a file of them."""
    if isinstance(words, str | os.PathLike):
        from textnb.readers.open import read

        if not Path(words).exists():
            raise SettingError(f"{words}: no such file; stop words are given as a file, or in Python as a list")
        words = read(words, input_format="lines", labels="ignored").collect().texts
    return tuple(sorted(set(words) - {""}))


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value
