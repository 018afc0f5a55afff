"""`opconform check`."""

from typing import Any

import click

from opconform.cli import options
from opconform.cli.selection import plan_or_exit, selection_options


@click.command("check")
@selection_options
@options.plugin_option
@options.seed_option
def command(plugins: tuple[str, ...], seed: int, **filters: Any) -> None:
    """Validate specs without starting a backend.

    The reference is run on each case that a spec states, to see that it accepts the case and agrees with `expect`.
    A plugin's reference is run on the cases of sweeps too.
    """
    from opconform.checks.validation import validate_plugins
    from opconform.report.text import counted

    plan = plan_or_exit(filters, plugins, audit_seed=seed)
    validate_plugins(plan.cases, seed)
    files = {case.origin.file for case in plan.cases if case.origin}
    click.echo(f"Valid: {counted(len(plan.cases), 'case')} in {counted(len(files), 'file')}.")
