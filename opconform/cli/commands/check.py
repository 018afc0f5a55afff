"""`opconform check`."""

from typing import Any

import click

from opconform.cli import options
from opconform.runner.exit_codes import ExitCode


@click.command("check")
@options.selection_options
@options.plugin_option
@options.seed_option
@click.pass_context
def command(ctx: click.Context, /, plugins: tuple[str, ...], seed: int, **filters: Any) -> None:
    """Validate specs without starting a backend.

    The reference is run on each case that a spec states, to see that it accepts the case and agrees with `expect`.
    """
    from opconform.ops.registry import load_plugins
    from opconform.report.text import counted, printable
    from opconform.runner.exit_reasons import why_empty
    from opconform.runner.plan import Selection, make_plan

    load_plugins(plugins)
    plan = make_plan(Selection(**filters), audit_seed=seed)
    if not plan.cases:
        click.echo(printable(why_empty(plan)), err=True)
        ctx.exit(ExitCode.NOTHING_CHECKED)
    files = {case.origin.file for case in plan.cases if case.origin}
    click.echo(f"Valid: {counted(len(plan.cases), 'case')} in {counted(len(files), 'file')}.")
