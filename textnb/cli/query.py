from pathlib import Path

import click

from textnb.cli import options
from textnb.util.escaping import printable


def _evidence(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    given: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        if given.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given twice; a variable has one value at a time")
    return given


@options.command("query")
@options.model()
@click.argument("variable")
@click.option("--given", multiple=True, metavar="NAME=VALUE", callback=_evidence, help="What is known. Repeatable.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json"]), default="text", help="json: {value: probability}."
)
def command(model_path: Path, variable: str, given: dict[str, str], style: str) -> None:
    """Ask a belief network about any variable.

    Prints the exact distribution of VARIABLE given what is known. All other variables are summed out.

    \b
    Example:
      textnb train corpora/golf.csv --label play --features all --method tan -o golf.tnb
      textnb query -m golf.tnb outlook --given play=yes --given windy=true
    """
    import msgspec

    from textnb.api import load

    chances = load(model_path).query(variable, given)
    if style == "json":
        click.echo(printable(msgspec.json.encode(chances).decode()))
        return
    width = max(map(len, chances))
    for value, chance in chances.items():
        click.echo(printable(f"{value:{width}}  {chance:.6g}"))
