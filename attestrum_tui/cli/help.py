"""How --help lists options: under headings, where a command has many."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(vars(parameter).get("heading", "Options"), []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


class WithoutRange(click.Option):
    """Its help leaves out click's [1<=x<=9]."""

    def get_help_extra(self, ctx: click.Context) -> "click.types.OptionHelpExtra":
        return {}


def section(heading: str, *options: Callable[[Any], Any]) -> Callable[[F], F]:
    """These options, which a `Command` lists under this heading."""

    def decorate(function: F) -> F:
        parameters = vars(function).setdefault("__click_params__", [])  # Click appends to it.
        earlier = len(parameters)
        for option in reversed(options):
            function = option(function)
        for parameter in parameters[earlier:]:
            parameter.heading = heading
        return function

    return decorate
