"""`opconform report`."""

from pathlib import Path

import click


@click.command("report")
@click.argument("path", metavar="REPORT", type=click.Path(path_type=Path, readable=False))
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder for report.html and junit.xml.  [default: beside the report]",
)
def command(path: Path, out: Path | None) -> None:
    """Render a run's report.json again.

    REPORT is the file or its folder. Prints it, and writes its HTML and JUnit forms. Exits 0 whatever the
    run's verdict was.
    """
    from opconform.report.files import refuse_overwriting, replace_files
    from opconform.report.html_file import encode_html
    from opconform.report.json_file import read_report, report_file
    from opconform.report.junit import encode_junit
    from opconform.report.terminal import print_report

    report, source = read_report(path), report_file(path)
    if out or source.name == "report.json":
        page, junit = (out or source.parent) / "report.html", (out or source.parent) / "junit.xml"
    else:
        # The usual names in that folder may be another run's.
        page, junit = source.with_suffix(".html"), source.with_suffix(".junit.xml")
    refuse_overwriting([source], [page, junit])
    replace_files({page: encode_html(report), junit: encode_junit(report)})
    print_report(report, page.parent, names=(page.name, junit.name))
