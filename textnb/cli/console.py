"""What commands say on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textnb.util.escaping import printable
from textnb.util.wording import counted as counted

if TYPE_CHECKING:
    from textnb.data.records import Dataset, Part

_WORTH_A_BAR = 2_000_000  # bytes


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def note(notes: Iterable[str]) -> None:
    for message in dict.fromkeys(notes):
        click.echo(f"{click.style('Note:', fg='yellow')} {printable(message)}", err=True)


def size_of(path: Path) -> str:
    size = path.stat().st_size
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} KB"


def progress_bar(**details: Any) -> Any:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its watchdog is a thread, which would rule out starting workers by fork.
    return tqdm(**details, leave=False)


def progress(data: Dataset) -> Iterator[Part]:
    """Yield the parts, under a progress bar if someone is watching a long job."""
    if (
        not sys.stderr.isatty()
        or (data.size is not None and data.size < _WORTH_A_BAR)
        or (not data.size and sys.stdin.isatty())
    ):
        yield from data.parts()
        return
    delay = 0 if data.size else 1
    with progress_bar(total=data.size, desc="Reading", unit="B", unit_scale=True, delay=delay) as bar:
        for part in data.parts():
            yield part
            bar.update(part.size)
