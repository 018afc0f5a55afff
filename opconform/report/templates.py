"""Fills the templates in page/, each into one file that needs nothing else."""

from importlib import resources
from typing import Any

from opconform.report.text import printable_lines


def render_page(template: str, **values: Any) -> bytes:
    """Whatever a template prints is made printable and then escaped, unless it is an `asset`."""
    import jinja2  # slow to import, and reading a report does not need it
    from markupsafe import Markup

    def read(name: str) -> str:
        return (resources.files("opconform.report") / "page" / name).read_text(encoding="utf-8")

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable_lines(value) if type(value) is str else value,
    )
    page = environment.get_template(template).render(asset=lambda name: Markup(read(name)), **values)
    return page.encode()
