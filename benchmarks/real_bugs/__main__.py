"""Counts the real bugs that the shipped suite's generated cases find. Exits 1 if one is missed, or fails once mended.

    python -m benchmarks.real_bugs
    python -m benchmarks.real_bugs --only ort-1.20.1 --packages ort-1.20.1=/opt/onnxruntime-1.20.1

Releases are installed under build/ on first use. Further arguments, such as --seed and -j, go to `opconform run`.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from opconform.core.report import Report
from opconform.runner.known.entry import literal_start

from .bug import Bug
from .listing import BUGS
from .releases import RELEASES, ROOT, Release, SetupError, install, run

FOUND, MISSED, PASSES, FAILS = "found", "MISSED", "mended, passes", "mended, FAILS"


def named_release(name: str) -> Release:
    for release in RELEASES:
        if name == str(release):
            return release
    raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(map(str, RELEASES))}")


def named_folder(text: str) -> tuple[Release, Path]:
    name, _, folder = text.partition("=")
    if not folder or not Path(folder).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not RELEASE=DIR with a folder that exists")
    return named_release(name), Path(folder).resolve()


def selection(release: Release) -> list[str]:
    bugs = [bug for bug in BUGS if release in bug.failing + bug.mended]
    return [word for bug in bugs for word in ("--op", bug.op, "-k", literal_start(bug.case))]


def verdict(bug: Bug, release: Release, report: Report) -> str:
    if release in bug.mended:
        return PASSES if bug.is_gone(report.results) else FAILS
    if bug.is_found(report.results):
        return FOUND
    if bug.absent_with and bug.absent_with in report.backends[release.backend].traits.items():
        return f"does not occur with {bug.absent_with[1]}"
    return MISSED


def print_table(reports: Mapping[Release, Report]) -> bool:
    """Returns whether nothing was missed and nothing mended fails."""
    print("| operator | bug | releases |\n|---|---|---|")
    tally: Counter[str] = Counter()
    found = total = 0
    for bug in BUGS:
        cells = {it: verdict(bug, it, report) for it, report in reports.items() if it in bug.failing + bug.mended}
        if cells:
            print(f"| `{bug.op}` | {bug.summary} | {'; '.join(f'{it}: {cell}' for it, cell in cells.items())} |")
        tally.update(cells.values())
        if faulty := [cell for it, cell in cells.items() if it in bug.failing]:
            total += 1
            found += set(faulty) == {FOUND}
    print(f"\nFound on every faulty release that was run: {found} of {total} bugs.")
    print(f"Their cases pass on a mended release {tally[PASSES]} times of {tally[PASSES] + tally[FAILS]}.")
    return not (tally[MISSED] or tally[FAILS])


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.real_bugs",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--only", type=named_release, action="append", metavar="RELEASE", help="repeatable")
    parser.add_argument(
        "--packages", type=named_folder, action="append", metavar="RELEASE=DIR", help="where a release is installed"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "reports/real_bugs", help="gets each release's reports")
    options, further = parser.parse_known_args()
    folders = dict(options.packages or ())

    reports = {}
    try:
        for release in options.only or RELEASES:
            print(f"running {release}", file=sys.stderr, flush=True)
            packages = folders.get(release) or install(release)
            out = options.out.resolve() / str(release)
            reports[release] = run(release, packages, [*selection(release), *further], out)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 3
    return 0 if print_table(reports) else 1


if __name__ == "__main__":
    sys.exit(main())
