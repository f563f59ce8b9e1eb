"""What `train` says about the model that it made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textnb.cli import console
from textnb.util.wording import counted, shortened

if TYPE_CHECKING:
    from textnb.data.records import Dataset
    from textnb.model import Model

_MOST_LABELS = 6
_MOST_MEANINGS = 12
_TYPICAL_LENGTH = 90
_UNTESTED = "an unknown accuracy; to measure it, label some records at random and run `textnb report -m` on them"


def summarize(model: Model, data: Dataset | None, feeds: Sequence[Dataset]) -> None:
    guessed = model.state.guessed
    if data and model.records > guessed:
        console.say(f"Read   {counted(model.records - guessed, 'record')} from {data.name} ({data.description})")
    if guessed:
        texts = sum(meaning.guessed for meaning in model.meanings)
        names = ", ".join(f"{feed.name} ({feed.description})" for feed in feeds or filter(None, [data]))
        console.say(f"Read   {counted(texts, 'unlabelled text')} from {names}")
    if model.meanings:
        _show_meanings(model)
    else:
        counts = sorted(model.label_counts.items(), key=lambda pair: -pair[1])
        more = f" and {len(counts) - _MOST_LABELS:,} more" if len(counts) > _MOST_LABELS else ""
        console.say("Labels " + ", ".join(f"{label} {count:,}" for label, count in counts[:_MOST_LABELS]) + more)
    console.say(f"Model  {model.headline}")
    if expectation := model.expectation or (guessed and _UNTESTED):
        console.say(f"Expect {expectation}")


def _show_meanings(model: Model) -> None:
    meanings = sorted(model.meanings, key=lambda meaning: -meaning.share)
    for meaning in meanings[:_MOST_MEANINGS]:
        console.say(f"Label  {meaning.label}, {meaning.share:.0%} of the texts: {', '.join(meaning.terms)}")
        if meaning.typical:
            console.say(f'         as in "{shortened(meaning.typical, _TYPICAL_LENGTH)}"')
    if len(meanings) > _MOST_MEANINGS:
        console.say(f"       and {len(meanings) - _MOST_MEANINGS:,} more")
