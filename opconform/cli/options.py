"""Options that several commands share."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([KMGT])(?:i?B)?", re.IGNORECASE)


def read_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f'"{text}" is not I/N with I from 1 to N, such as 2/4.')
    return int(match[1]), int(match[2])


def read_size(text: str) -> int:
    match = _SIZE.fullmatch(text.strip())
    if not match or not float(match[1]):
        raise ValueError(f'"{text}" is no size such as 512M or 8G.')
    return math.ceil(float(match[1]) * (1 << 10 * ("KMGT".index(match[2].upper()) + 1)))


def read_seconds(text: str | float) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise ValueError(f'"{text}" is not a positive number of seconds.')


def stack(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(function: Command) -> Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def folder_option(default: str, help_text: str) -> Callable[[Command], Command]:
    """`--out DIR`."""
    folder = click.Path(path_type=Path)
    return click.option("--out", type=folder, default=default, show_default=True, metavar="DIR", help=help_text)


backend_option = click.option(
    "-b",
    "--backend",
    "backends",
    multiple=True,
    metavar="NAME[:KEY=VALUE,...]",
    help="A backend, or FILE.py:Class. Repeatable.  [default: numpy, ort, native]",
)
plugin_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE.py", help="A file that defines operators. Repeatable."
)
seed_option = click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Varies the data drawn.")
timeout_option = click.option(
    "--timeout",
    type=read_seconds,
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="For one call of a backend. Its start-up does not count.",
)
out_option = folder_option("reports", "Gets report.json, report.html and junit.xml.")
# The parameters are the fields of a Selection.
selection_options = stack(
    click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]..."),
    click.option("--op", "ops", multiple=True, metavar="NAME", help="Only this operator. Repeatable."),
    click.option("--dtype", "dtypes", multiple=True, metavar="NAME", help="Only this dtype. Repeatable."),
    click.option("--tag", "tags", multiple=True, metavar="NAME", help="Only cases with this tag. Repeatable."),
    click.option("--skip-tag", "skip_tags", multiple=True, metavar="NAME", help="No case with this tag. Repeatable."),
    click.option("-k", "texts", multiple=True, metavar="TEXT", help="Only cases whose id contains TEXT. Repeatable."),
    click.option("--shard", type=read_shard, metavar="I/N", help="Only part I of N, by a hash of the id."),
)
