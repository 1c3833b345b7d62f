"""Finds classes by the names that users give them, and weighs them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from treegen.arrays import Array, Floats
from treegen.errors import DataError, OptionError, show, suggestion
from treegen.table.numbers import readings
from treegen.table.schema import Label, Schema
from treegen.table.spellings import identity
from treegen.table.table import Table
from treegen.table.target import as_number

_YES = frozenset(
    "yes y true t on positive pos + 1 是 对 真 はい 예 네 да так ja oui si sí sì sim tak evet ano igen kyllä".split()  # noqa: SIM905
)


def find_class(schema: Schema, label: str, option: str) -> int:
    """The position of the class that `option` names."""
    if schema.regression:
        raise DataError(
            f"{option} needs classes, but {show(schema.target)} is a number; leave it out, or give --task classify"
        )
    names = schema.class_names
    for key in (str, lambda text: identity(text, schema.case_sensitive), as_number):
        for position, name in enumerate(names):
            if key(name) == key(label):
                return position
    raise DataError(f"{option}: {show(schema.target)} has no class {show(label)}; {suggestion(label, names)}")


def positive_class(schema: Schema, named: str | None, totals: Floats | None) -> int | None:
    """The class that is `named` or, of two, the one that reads as yes, else the rarer, else the later."""
    if named is not None:
        return find_class(schema, named, "--positive")
    if len(schema.classes) != 2 or totals is None:
        return None
    first, second = (name.casefold() in _YES or as_number(name) == 1 for name in schema.class_names)
    return int(second) if first != second else int(totals[1] <= totals[0])


def class_weights(table: Table, given: Sequence[str]) -> Floats | None:
    """The weight of each class, from `balanced` or entries `LABEL=W`."""
    if not given:
        return None
    if table.schema.regression:
        find_class(table.schema, "", "--class-weight")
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


def with_label(table: Table, label: str) -> tuple[Schema, Array]:
    """The schema and the labels, with that of `--default` after them. A new class takes its place in the order."""
    schema, labels, label = table.schema, table.labels, label.strip()
    if schema.regression:
        return schema, np.append(labels, _default_number(table, label))
    with suppress(DataError):
        return schema, np.append(labels, find_class(schema, label, "--default"))
    if not label:
        raise OptionError("--default needs a label")
    values, new = [*map(as_number, schema.class_names), as_number(label)], cast(Label, label)
    numeric = not np.isnan(values).any()
    if isinstance(schema.classes[0], bool) and label.lower() in ("true", "false"):
        new = label.lower() == "true"
    elif numeric and not isinstance(schema.classes[0], str):
        new = int(values[-1]) if values[-1].is_integer() else values[-1]
    classes, order = (
        [*schema.classes, new],
        np.argsort(values if numeric else [*schema.class_names, str(new)], kind="stable"),
    )
    return replace(schema, classes=tuple(classes[i] for i in order)), np.argsort(order)[
        np.append(labels, len(order) - 1)
    ]


def _default_number(table: Table, text: str) -> float:
    """A number that may be written as the target's cells are."""
    point, comma = readings(text)
    values = {value for value in (point, comma) if abs(value) <= 1e150}
    if not values:
        raise DataError(
            f"--default {show(text)} is not a number, as {show(table.schema.target)} is; try --task classify"
        )
    if len(values) == 1:
        return values.pop()
    if not table.schema.decimal and ("," in text or table.survey.dialect.get("delimiter") == "semicolon"):
        raise DataError(f"--default {show(text)} can be read two ways; give --decimal point or comma")
    return comma if table.schema.decimal == "comma" else point
