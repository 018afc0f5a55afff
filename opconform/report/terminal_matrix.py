"""The operator-by-backend summary in the terminal."""

from collections.abc import Sequence

from opconform.report.matrix import Matrix, Tally
from opconform.report.screen import Screen, Span, Style
from opconform.report.text import shorten

_LONGEST_OPERATOR = 30
_GAP = 2


def print_matrix(screen: Screen, matrix: Matrix) -> None:
    """As many backends side by side as fit: with every count if there is room, and else with letters for some."""
    if not matrix.ops:
        return
    names = [shorten(op, _LONGEST_OPERATOR) for op in matrix.ops]
    room = screen.width - max(len("operator"), *map(len, names))
    numbered = False
    for terse, numbered in ((False, False), (True, False), (False, True), (True, True)):
        columns = [_column(matrix, backend, terse=terse, numbered=numbered) for backend in matrix.backends]
        widths = [_GAP + max(map(screen.measure, column)) for column in columns]
        if sum(widths) <= room:
            break
    for block in _blocks(widths, room):
        screen.line()
        for row, name in enumerate(["operator", *names]):
            spans: list[Span] = [(name, "plain" if row else "strong"), " " * (screen.width - room - len(name))]
            for place in block:
                cell = columns[place][row]
                spans += [" " * _GAP, *cell, " " * (widths[place] - _GAP - screen.measure(cell))]
            screen.line(*spans)
    _print_legend(screen, matrix)
    _print_totals(screen, matrix, numbered=numbered)


def _blocks(widths: Sequence[int], room: int) -> list[list[int]]:
    blocks: list[list[int]] = [[]]
    for place, width in enumerate(widths):
        if blocks[-1] and sum(widths[earlier] for earlier in blocks[-1]) + width > room:
            blocks.append([])
        blocks[-1].append(place)
    return blocks


def _column(matrix: Matrix, backend: str, *, terse: bool, numbered: bool) -> list[list[Span]]:
    """The heading, then a cell for each operator, with the leading counts in line."""
    leads = [_lead(matrix.cells.get((op, backend))) for op in matrix.ops]
    digits = max(len(count) for count, _, _ in leads)
    heading = f"({matrix.backends.index(backend) + 1})" if numbered and len(backend) > 6 else backend
    column: list[list[Span]] = [[(heading, "strong")]]
    for op, (count, word, style) in zip(matrix.ops, leads, strict=True):
        tally = matrix.cells.get((op, backend))
        extras = _extras(tally) if tally else {}
        if terse:
            # Letters give way to the longer words: what is not all "ok" already looks it.
            lead = f"{count} {word[: 2 if word == 'ok' else 1]}" if count else "-"
            rest = "".join(extras)[:1] if word == "ok" else ""
            column.append([(lead.rjust(digits + len(lead) - len(count)), style), (rest and f"+{rest}", "doubtful")])
        else:
            rest = "".join(f" +{number}{letter}" for letter, number in extras.items())
            column.append([(f"{count:>{digits}} {word}", style), (rest, "doubtful")])
    return column


def _lead(tally: Tally | None) -> tuple[str, str, Style]:
    if tally is None:
        return "", "-", "faint"
    choices: list[tuple[int, str, Style]] = [
        (tally.failing, "FAIL", "bad"),
        (tally.passed, "ok", "good"),
        (tally.known, "known", "doubtful"),
        (tally.unsupported, "unsup", "doubtful"),
        (tally.skipped, "skip", "doubtful"),
    ]
    return next((str(count), word, style) for count, word, style in choices if count)


def _extras(tally: Tally) -> dict[str, int]:
    """The counts that the lead leaves out."""
    counts = {"k": tally.known, "u": tally.unsupported, "s": tally.skipped}
    present = [(letter, count) for letter, count in counts.items() if count]
    return dict(present if tally.failing or tally.passed else present[1:])


def _print_legend(screen: Screen, matrix: Matrix) -> None:
    tallies = matrix.cells.values()
    used = {
        "F failing": any(tally.failing for tally in tallies),
        "k known failures": any(tally.known for tally in tallies),
        "u unsupported": any(tally.unsupported for tally in tallies),
        "s skipped": any(tally.skipped for tally in tallies),
        "- no result": len(matrix.cells) < len(matrix.ops) * len(matrix.backends),
    }
    if any(list(used.values())[1:]):
        screen.paragraph("", ", ".join(entry for entry, is_used in used.items() if is_used), "faint")


def _print_totals(screen: Screen, matrix: Matrix, *, numbered: bool) -> None:
    styles: tuple[Style, ...] = ("good", "bad", "doubtful", "doubtful", "doubtful")
    rows: list[list[Span]] = [[(word, "strong") for word in ("pass", "fail", "known", "unsup", "skip", "backend")]]
    for place, (backend, tally) in enumerate(matrix.totals.items(), 1):
        counts = (tally.passed, tally.failing, tally.known, tally.unsupported, tally.skipped)
        cells: list[Span] = [(f"{n:,}", style if n else "faint") for n, style in zip(counts, styles, strict=True)]
        rows.append([*cells, f"({place}) {backend}" if numbered and len(backend) > 6 else backend])
    screen.line()
    for row in screen.aligned(rows, ">>>>><"):
        screen.line(*row)
