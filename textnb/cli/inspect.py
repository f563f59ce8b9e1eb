from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from textnb.cli import options
from textnb.errors import SettingError
from textnb.util.escaping import printable


@options.command("inspect")
@options.model()
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "dot"]), default="text", help="dot: a network's graph."
)
@click.option("--top", type=click.IntRange(0), default=10, show_default=True, help="Strongest terms per label.")
def command(model_path: Path, style: str, top: int) -> None:
    """Show a model's settings, classes, priors and strongest terms.

    \b
    Example:
      textnb inspect -m news.tnb --top 20
    """
    import msgspec

    from textnb.api import load

    facts = load(model_path).inspect(top)
    if style == "dot" and "dot" not in facts:
        raise SettingError("only the methods network and tan have a graph to print as DOT")
    if style == "text":
        lines = list(_lines({name: value for name, value in facts.items() if name not in ("dot", "labels")}))
    else:
        lines = (facts["dot"] if style == "dot" else msgspec.json.format(msgspec.json.encode(facts)).decode()).split(
            "\n"
        )
    click.echo("\n".join(map(printable, lines)))


def _lines(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    """Show nested data as aligned names and values."""
    width = min(max(map(len, facts), default=0), 32)
    for name, value in facts.items():
        title = name if indent else name.replace("_", " ").capitalize()
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            value = {str(number): item for number, item in enumerate(value, 1)}
        if isinstance(value, dict) and value and not (indent and _is_flat(value)):
            yield f"{indent}{title}"
            yield from _lines(value, indent + "  ")
        elif value not in (None, {}, []):
            yield f"{indent}{title:{width}}  {_inline(value)}"


def _is_flat(facts: dict[str, Any]) -> bool:
    return not any(isinstance(value, dict | list) for value in facts.values())


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_inline(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_inline, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
