"""`opconform import`."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opconform.cli import options
from opconform.core.exit_codes import ExitCode

if TYPE_CHECKING:
    from opconform.importers.outcome import Imported

_directory = click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, readable=False))


def _assignments(flag: str, name: str, metavar: str, read: Callable[[str], Any], help: str) -> Callable[[Any], Any]:
    """A repeatable NAME=VALUE option, whose parameter is a mapping."""

    def parse(ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for text in texts:
            key, _, value = text.partition("=")
            try:
                if not key or not value:
                    raise ValueError(f'"{text}" is not {metavar}.')
                if values.setdefault(key, read(value)) != read(value):
                    raise ValueError(f"{key} is given two values.")
            except ValueError as error:
                raise click.BadParameter(str(error)) from None
        return values

    return click.option(flag, name, multiple=True, metavar=metavar, callback=parse, help=f"{help} Repeatable.")


def _read_length(text: str) -> int:
    if not text.strip().isdecimal() or int(text) >= 2**63:
        raise ValueError(f'"{text}" is no length of an axis.')
    return int(text)


def _read_shape(text: str) -> tuple[int, ...]:
    from opconform.spec.spelling import parse_shape

    return parse_shape(text)


@click.group("import")
def command() -> None:
    """Write specs from ONNX's cases or from a model."""


@command.command("onnx-node")
@_directory
@options.plugin_option
def onnx_node(directory: Path, plugins: tuple[str, ...]) -> None:
    """Write the single-node cases of the installed onnx package.

    DIR is made if it is missing. No file is overwritten.
    """
    from opconform.importers.folder import require_room
    from opconform.importers.node_cases import collect, import_node_cases
    from opconform.ops.registry import load_plugins

    load_plugins(plugins)
    require_room(directory)
    _finish(import_node_cases(collect()), directory, "ONNX case", plugins)


@command.command()
@click.argument("file", metavar="FILE.onnx", type=click.Path(path_type=Path, readable=False))
@_directory
@_assignments("--dim", "dims", "NAME=N", _read_length, "The length of a symbolic dimension.")
@_assignments("--shape", "shapes", "INPUT=SHAPE", _read_shape, "An input's shape, such as x=1x3x224x224.")
@_assignments("--input", "samples", "INPUT=FILE.npy", Path, "An input whose elements decide shapes or branches.")
@click.option("--grad", is_flag=True, help="Check gradients too.")
@options.plugin_option
def model(file: Path, directory: Path, grad: bool, plugins: tuple[str, ...], **choices: Any) -> None:
    """Write a case for each distinct node of a model, at its real shapes.

    DIR is made if it is missing. No file is overwritten.
    """
    from opconform.importers.folder import require_room
    from opconform.importers.model import import_model
    from opconform.importers.model_file import Choices
    from opconform.ops.registry import load_plugins

    load_plugins(plugins)
    require_room(directory)
    _finish(import_model(file, Choices(**choices), grad=grad), directory, "node", plugins)


def _finish(imported: "Imported", directory: Path, noun: str, plugins: tuple[str, ...]) -> None:
    from opconform.importers.folder import LEFT_OUT, write_folder
    from opconform.importers.outcome import account
    from opconform.report.rerun import plugin_words
    from opconform.report.text import counted, printable

    if imported.drafts:
        write_folder(imported, directory)
    # Without the file, this is the only list.
    for line in account(imported, noun, in_full=not imported.drafts):
        click.echo(printable(line))
    if not imported.drafts:
        click.echo(f"No {noun} makes a case, so nothing was written.", err=True)
        sys.exit(ExitCode.NOTHING_CHECKED)
    total = imported.covered + sum(map(len, imported.left_out.values()))
    wrote = f"Wrote {counted(imported.cases, 'case')} of {counted(len(imported.drafts), 'operator')}"
    click.echo(f"{wrote}, covering {imported.covered:,} of {counted(total, noun)}.")
    if imported.left_out:
        click.echo(printable(f"{directory / LEFT_OUT} names each of the others."))
    words = ["opconform", "run", str(directory), *plugin_words(plugins)]
    click.echo(f"\n    {printable(shlex.join(words))}")
