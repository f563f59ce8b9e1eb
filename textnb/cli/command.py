"""What every command shares beyond click's own: help in sections, and no option silently overridden."""

from collections import Counter, defaultdict
from typing import Any

import click


class Option(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *arguments: Any, section: str = "Options", **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.section = section


class Command(click.Command):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        if not context.resilient_parsing:
            self._refuse_repeats(context, args)
        return super().parse_args(context, args)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict[str, list[tuple[str, str]]](list, Options=[])
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
                sections[getattr(parameter, "section", "Options")].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)

    def _refuse_repeats(self, context: click.Context, args: list[str]) -> None:
        """Left alone, click keeps the last value and drops the others."""
        _, _, given = self.make_parser(context).parse_args(list(args))
        for option, times in Counter(given).items():
            if not isinstance(option, click.Option) or option.multiple or times == 1:
                continue
            if option.secondary_opts or not option.is_flag:
                names = "/".join(option.opts + option.secondary_opts)
                raise click.UsageError(f"{names} takes one value, and was given {times} times", context)
