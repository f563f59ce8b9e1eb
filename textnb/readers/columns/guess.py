"""The columns that could be the text, the labels or the ids, by their names and their first cells.

Each function tries its tests from the surest down, and returns all the columns that pass the first test that any
passes. One column is evident; several, or none, are for the user to settle.
"""

from collections.abc import Callable

from textnb.readers.columns.names import (
    GROUP,
    ID,
    LABEL,
    TEXT,
    TIME,
    TITLE,
    ends_among,
    folded,
    is_among,
    quoted,
    typed,
    words,
)
from textnb.readers.columns.profiles import Profile

Profiles = dict[str, Profile]


def texts(free: Profiles, width: int) -> list[str]:
    """`free` are the columns that have no part yet, in a table that has `width` in all."""
    named = _first(
        free, lambda name, cells: ends_among(name, TEXT) and LABEL.isdisjoint(words(name)) and not cells.numeric
    )
    named_prose = [name for name in named if free[name].prose]
    return _first(
        free,
        lambda name, _: folded(name) == "text",
        lambda name, _: name in named_prose and words(name)[-1] == "text",
        # Beside a "review", a long product name is no rival, but a title is.
        lambda name, cells: bool(named_prose) and cells.prose and (name in named or ends_among(name, TITLE)),
        lambda name, cells: cells.prose or (name in named and cells.wordy and not cells.categorical),
        lambda name, _: name in named,
        lambda _, cells: width <= 3 and cells.wordy and not cells.categorical,
        lambda _, cells: width == 2 and cells.length >= 2.5,
        lambda _, cells: len(free) == 1 and cells.wordy,
    )


def named_labels(free: Profiles) -> list[str]:
    return _first(
        free,
        lambda name, _: folded(name) in ("label", "labels"),
        lambda name, cells: is_among(name, LABEL) and not (cells.measured or cells.prose or cells.serial),
    )


def labels(free: Profiles, needed: bool) -> list[str]:
    """Labels need not repeat in a small sample, so if they are `needed` the only column that is left will do."""
    return named_labels(free) or _first(
        free,
        lambda name, cells: ends_among(name, LABEL) and not (cells.measured or cells.serial),
        lambda _, cells: cells.categorical,
        lambda _, cells: needed and _could_be_labels(cells) and cells.variety < 1,
        lambda _, cells: needed and _could_be_labels(cells),
    )


def ids(free: Profiles) -> list[str]:
    return _first(
        free, lambda name, _: is_among(name, ID), lambda name, cells: ends_among(name, ID) and cells.variety == 1
    )


def hints(unused: Profiles, group: str | None, time: str | None) -> tuple[str, ...]:
    """Say in one line what the unused columns that look like an author, a thread or a date would show."""
    groups = _first(unused, lambda name, cells: not (GROUP.isdisjoint(words(name)) or cells.measured or cells.prose))
    dates = _first(unused, lambda _, cells: cells.dated, lambda name, _: is_among(name, TIME))
    offers = []
    if groups and not group:
        offers.append(f"--group {typed(groups[0])} would show the accuracy on a new {quoted(groups[0])}")
    if dates and not time:
        offers.append(f"--time {typed(dates[0])} would show the accuracy on later records")
    return (", and ".join(offers),) if offers else ()


def _could_be_labels(cells: Profile) -> bool:
    return bool(cells.values) and not (cells.measured or cells.prose or cells.serial)


def _first(free: Profiles, *tests: Callable[[str, Profile], bool]) -> list[str]:
    passing = ([name for name, cells in free.items() if test(name, cells)] for test in tests)
    return next(filter(None, passing), [])
