"""Numbers and names as people read them."""

from collections.abc import Sequence
from typing import Any

from textnb.report import Results
from textnb.util.wording import counted

_NOUNS = {"text": "document", "mail": "message", "table": "row", "vectors": "record"}
ABSENT = "–"
ENOUGH_TO_JUDGE = 10  # records of a class


def percent(rate: float | None, finely: bool = False) -> str:
    """Give about three significant digits. Only 0 and 1 themselves are shown as 0% and 100%."""
    if rate is None:
        return ABSENT
    if rate in (0, 1):
        return f"{rate:.0%}"
    gap = min(abs(rate), abs(1 - rate))
    if gap < 0.00005:
        return "<0.01%" if rate < 0.5 else ">99.99%"
    return f"{rate:.2%}" if finely or rate < 0.1 or gap < 0.005 else f"{rate:.1%}"


def decimal(value: float | None, digits: int = 3) -> str:
    return ABSENT if value is None else f"{value:,.{digits}f}"


def interval(bounds: Sequence[float]) -> str:
    return f"{percent(bounds[0])} to {percent(bounds[1])}"


def accuracy_of(results: Results) -> str:
    """Give a high accuracy a second decimal, as its error rate has, if there are enough records to support it."""
    return percent(results["accuracy"], finely=results["accuracy"] > 0.9 and results["documents"] >= 2_000)


def accuracy_name(results: Results) -> str:
    return "Exact match" if results["multi_label"] else "Accuracy"


def cost(value: float) -> str:
    return f"{value:,.4g}"


def subject(results: Results, otherwise: str = "It") -> str:
    """Name the model that a sentence is about, if the report has several."""
    compared = {row["method"] for row in results.get("comparison", ())} | {results["name"]}
    return quoted(results["name"]) if len(compared) > 1 else otherwise


def points(change: float) -> str:
    return f"{round(100 * change, 1) + 0:+.1f} points"


def noun(results: Results) -> str:
    return _NOUNS[results["kind"]]


def plural(results: Results) -> str:
    return noun(results).capitalize() + "s"


def records(results: Results, number: float) -> str:
    return counted(number, noun(results))


def tags(label: Any) -> str:
    """Spell a label, or a multi-label record's list."""
    return label if isinstance(label, str) else ", ".join(label) or "no label"


def quoted(label: Any) -> str:
    return f"“{tags(label)}”"


def some(names: Sequence[str], most: int = 3) -> str:
    return joined([*map(quoted, names[:most]), *[f"{len(names) - most:,} more"] * (len(names) > most)])


def joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
