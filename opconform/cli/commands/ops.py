"""`opconform ops`."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from opconform.cli import options
from opconform.core.errors import UsageError

if TYPE_CHECKING:
    from opconform.ops.definition import Operator

_HEADING_WIDTH = 12
_NARROWEST, _WIDEST = 60, 120


@click.command("ops")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--markdown", is_flag=True, help="A table with signatures, dtypes and accuracy rules.")
@options.plugin_option
def command(names: tuple[str, ...], markdown: bool, plugins: tuple[str, ...]) -> None:
    """List the operators, or describe those named."""
    from opconform.ops.description import markdown_table
    from opconform.ops.registry import all_operators, load_plugins
    from opconform.report.text import printable_lines

    load_plugins(plugins)
    chosen = [_find(name) for name in names] or all_operators()
    if markdown:
        text = markdown_table(chosen)
    else:
        text = "\n\n".join("\n".join(_described(it)) for it in chosen) if names else "\n".join(_listed(chosen))
    click.echo(printable_lines(text))


def _find(name: str) -> "Operator":
    from opconform.spec.names import parse_operator

    try:
        return parse_operator(name)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _listed(operators: Sequence["Operator"]) -> Iterator[str]:
    width = max(len(operator.name) for operator in operators)
    for operator in operators:
        yield f"{operator.name:{width}}  {operator.summary}".rstrip()


def _described(operator: "Operator") -> Iterator[str]:
    from opconform.ops.description import facts

    width = min(max(shutil.get_terminal_size((_WIDEST, 0)).columns, _NARROWEST), _WIDEST)
    yield operator.name
    for paragraph in (inspect.getdoc(operator.reference) or "").split("\n\n"):
        yield from textwrap.wrap(paragraph, width)
    yield ""
    for heading, entries in facts(operator).items():
        for place, entry in enumerate(entries or ["none"]):
            yield from textwrap.wrap(
                entry,
                width,
                initial_indent=("" if place else heading).ljust(_HEADING_WIDTH),
                subsequent_indent=" " * (_HEADING_WIDTH + 2),
                break_long_words=False,
                break_on_hyphens=False,
            )
