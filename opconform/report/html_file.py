"""report.html."""

from collections.abc import Iterator

from opconform.core.report import Report
from opconform.report.verdict import verdict_of


def encode_html(report: Report) -> Iterator[bytes]:
    yield f"<!doctype html><h1>{verdict_of(report).headline}</h1>".encode()
