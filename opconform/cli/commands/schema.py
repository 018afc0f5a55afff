"""`opconform schema`."""

import json

import click

from opconform.cli import options


@click.command("schema")
@options.plugin_option
def command(plugins: tuple[str, ...]) -> None:
    """Print a JSON Schema of specs, for editors."""
    from opconform.ops.registry import load_plugins
    from opconform.spec.schema import spec_schema

    load_plugins(plugins)
    click.echo(json.dumps(spec_schema(), indent=1))
