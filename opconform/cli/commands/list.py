"""`opconform list`."""

from typing import Any

import click

from opconform.cli import options
from opconform.runner.exit_codes import ExitCode


@click.command("list")
@options.selection_options
@options.plugin_option
@click.option("-v", "--verbose", is_flag=True, help="Add each case's checks, tags and place, separated by tabs.")
@click.pass_context
def command(ctx: click.Context, /, plugins: tuple[str, ...], verbose: bool, **filters: Any) -> None:
    """List the cases that a selection gives, one id on each line."""
    from opconform.checks import planned_checks
    from opconform.ops.registry import load_plugins
    from opconform.report.text import counted, printable
    from opconform.runner.exit_reasons import why_empty
    from opconform.runner.plan import Selection, make_plan

    load_plugins(plugins)
    plan = make_plan(Selection(**filters), audit_seed=None)
    if not plan.cases:
        click.echo(printable(why_empty(plan)), err=True)
        ctx.exit(ExitCode.NOTHING_CHECKED)
    lines = []
    for case in plan.cases:
        columns = [case.id]
        if verbose:
            checks = " ".join(f"{check}({variant})" if variant else check for check, variant in planned_checks(case))
            columns += [f"skip: {case.skip}" if case.skip else checks, " ".join(case.tags), str(case.origin or "")]
        lines.append("\t".join(map(printable, columns)))
    click.echo("\n".join(lines))
    operators = {case.op for case in plan.cases}
    click.echo(f"{counted(len(plan.cases), 'case')} of {counted(len(operators), 'operator')}", err=True)
