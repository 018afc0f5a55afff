"""Joins a backend's code, a body and the parts that they use into the text of one script."""

import ast
import inspect
import re
import textwrap
from functools import cache

from opconform.compare import rule
from opconform.triage.script import parts
from opconform.triage.spec_files import comment_lines

# A script's first two lines could declare an encoding, so no foreign text stands there.
SIGNATURE = "# Written by `opconform repro`.\n#\n"
_IMPORTS = {
    **{name: f"import {name}" for name in ("dataclasses", "faulthandler", "pkgutil", "runpy", "subprocess", "sys")},
    **{name: f"import {name}" for name in ("tempfile", "traceback", "types")},
    "Path": "from pathlib import Path",
    "ml_dtypes": "import ml_dtypes",
}
_ALWAYS = "import numpy as np\nfrom numpy import inf, nan"


def script_text(comments: list[str], kernel: str, lines: list[str], *, supervised: bool) -> str:
    body = textwrap.indent("\n".join([*lines, 'print("No fault.")']), "    ")
    main = f"def main():\n{body}"
    start = f'if __name__ == "__main__":\n    {"supervise(main)" if supervised else "main()"}'
    blocks = [kernel.strip(), main, *_parts_used_by(f"{main}\n{start}"), start]
    return SIGNATURE + comment_lines(comments) + module_text("\n\n\n".join(filter(None, blocks)))


def module_text(code: str) -> str:
    """The code, after the imports that it leaves to us."""
    imports = [line for name, line in _IMPORTS.items() if _mentions(code, name) and f"\n{line}\n" not in f"\n{code}"]
    return "\n".join(["", *imports, _ALWAYS, "", code, ""])


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"\b{name}[.(]", code) is not None


def _parts_used_by(code: str) -> list[str]:
    sources, used = _part_sources(), set[str]()
    while fresh := {name for name in sources.keys() - used if _mentions(code, name)}:
        used |= fresh
        code = "\n".join(sources[name] for name in fresh)
    return [source for name, source in sources.items() if name in used]


@cache
def _part_sources() -> dict[str, str]:
    """The source of each function that a script may use, without annotations, which would need imports."""
    sources = {}
    for source in map(inspect.getsource, (parts, rule)):
        for function in ast.parse(source).body:
            if isinstance(function, ast.FunctionDef):
                body = source.splitlines()[function.body[0].lineno - 1 : function.end_lineno]
                for parameter in ast.walk(function.args):
                    if isinstance(parameter, ast.arg):
                        parameter.annotation = None
                sources[function.name] = "\n".join([f"def {function.name}({ast.unparse(function.args)}):", *body])
    return sources
