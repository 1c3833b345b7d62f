"""Finds classes by the names that users give them, and weighs them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import DataError, OptionError, show, suggestion
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import as_number, identity

#: Labels that name the positive class by themselves.
_YES = frozenset(
    "yes y true t on positive pos + 1 是 对 真 はい 예 네 да так ja oui si sí sì sim tak evet ano igen kyllä".split()  # noqa: SIM905
)

#: Words that negate a label. `un` and `ab` are not among them, since `unsafe` and `abnormal` are what one looks for.
_NEGATION = re.compile("(?:did|does|is) not|not|non|no|without|nicht|keine?|sans|sin|не|不|非|无", re.IGNORECASE)


def require_classes(schema: Schema, option: str) -> None:
    if not schema.classes:
        raise DataError(
            f"{option} needs classes, but {show(schema.target)} is a number; leave it out, or give --task classify"
        )


def find_class(schema: Schema, label: str, option: str) -> int:
    """The position of the class that `option` names."""
    require_classes(schema, option)
    names = schema.class_names
    for key in (str, lambda text: identity(text, schema.case_sensitive), as_number):
        for position, name in enumerate(names):
            if key(name) == key(label):
                return position
    raise DataError(f"{option}: {show(schema.target)} has no class {show(label)}; {suggestion(label, names)}")


def positive_class(schema: Schema, named: str | None, totals: Floats | None) -> int | None:
    """The class that is `named` or, of two, the one that reads as yes, else the one that is not a negation.

    Failing those it is the rarer, and of equally rare ones the later.
    """
    if named is not None:
        return find_class(schema, named, "--positive")
    if len(schema.classes) != 2 or totals is None:
        return None
    first, second = (name.casefold() in _YES or as_number(name) == 1 for name in schema.class_names)
    if first != second:
        return int(second)
    one, other = schema.class_names
    if _is_negation(one, other) != _is_negation(other, one):
        return int(_is_negation(one, other))
    return int(totals[1] <= totals[0])


def _is_negation(label: str, other: str) -> bool:
    """Whether a label starts with a word like `not`, as `not fire` does, or is the `other` after one, like `notckd`."""
    found = _NEGATION.match(label)
    if not found:
        return False
    rest = label[found.end() :]
    return not rest[:1].isalnum() or rest.casefold() == other.casefold()


def class_weights(table: Table, given: Sequence[str]) -> Floats | None:
    """The weight of each class, from `balanced` or entries `LABEL=W`."""
    if not given:
        return None
    require_classes(table.schema, "--class-weight")
    totals = table.class_totals()
    if list(given) == ["balanced"]:
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf))
    weights = np.ones(len(totals))
    for entry in given:
        label, equals, weight = entry.rpartition("=")
        if not equals or not 0 <= as_number(weight.strip()) < 1e100:
            raise OptionError(
                f"--class-weight takes balanced alone, or LABEL=W with a number from 0 up, not {show(entry)}"
            )
        weights[find_class(table.schema, label, "--class-weight")] = float(weight)
    if not (weights * totals).any():
        raise DataError("--class-weight gives every row the weight 0; give some class a weight")
    return weights


def weighted(table: Table, weights: Sequence[float] | Floats | None) -> Table:
    """The table with each row's weight multiplied by its class's. Classes beyond `weights` count once."""
    if weights is None:
        return table
    by_row = np.append(weights, np.ones(len(table.schema.classes)))[table.labels]
    return replace(table, weights=by_row if table.weights is None else by_row * table.weights)
