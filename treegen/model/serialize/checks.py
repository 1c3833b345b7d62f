"""Checks on the values of a parsed JSON document."""

import sys
from typing import Any

from treegen._util.errors import show

#: Counts are below this, so that their sums stay finite.
LARGEST_COUNT = 1e300

_NOUNS = {str: "text", int: "a whole number", list: "a list", dict: "an object", bool: "true or false"}


class Damage(Exception):
    """What is wrong, and where in the model."""


def need(condition: object, problem: str) -> None:
    if not condition:
        raise Damage(problem)


def get(entry: Any, key: str, kind: type, where: str, default: Any = ...) -> Any:
    """The value at `key`, which must be of this `kind`, and be there unless it has a `default`."""
    value = entry.get(key, default) if type(entry) is dict else ...
    if type(value) is not kind and (value is ... or value is not default):
        raise Damage(f'"{key}" of {where} must be {_NOUNS[kind]}')
    return text(value, where) if kind is str and value else value


def text(value: Any, where: str) -> str:
    if type(value) is not str or not (value.isascii() or value.encode(errors="replace").decode() == value):
        raise Damage(f"{where} holds {show(value)} in place of text")
    return value


def finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def are_counts(values: Any, length: int) -> bool:
    return (
        type(values) is list
        and len(values) == length
        and all(type(value) in (int, float) and 0 <= value < LARGEST_COUNT for value in values)
    )


def are_labels(values: list[Any]) -> bool:
    return all(type(label) is bool or finite(label) or text(label, "a class") for label in values)


def are_shares(values: Any, length: int) -> bool:
    return are_counts(values, length) and all(value <= 1 for value in values)
