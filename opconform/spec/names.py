"""Finds the operator, input, output or attribute that a user's word names."""

from collections.abc import Collection, Iterable

from opconform.ops.definition import Operator
from opconform.ops.registry import all_operators, find_operator, fold
from opconform.spec.spelling import quoted, suggest


def parse_operator(text: str) -> Operator:
    """The operator that the text spells, in any case and with - or _. Raises ValueError."""
    if operator := find_operator(text.strip().replace("-", "_")):
        return operator
    hint = suggest(text, [operator.name for operator in all_operators()])
    raise ValueError(f"there is no operator {quoted(text)}.{hint} If a plugin defines it, pass --plugin FILE.py.")


def match_name(word: str, known: Iterable[str]) -> str | None:
    """The known name that a word spells, whatever its case and underscores: transA is trans_a."""
    return next((name for name in known if fold(name) == fold(word)), None)


def input_name(operator: Operator, word: str) -> str | None:
    """The input that a word names. The first input also answers to x and to input."""
    if operator.variadic or word in operator.inputs:
        return word
    first = next(iter(operator.inputs), None) if fold(word) in ("x", "input") else None
    return match_name(word, operator.inputs) or first


def output_name(word: str, outputs: Collection[str]) -> str | None:
    """The output that a word names. The first output also answers to out, output and y."""
    first = next(iter(outputs), None) if fold(word) in ("out", "output", "y") else None
    return match_name(word, outputs) or first
