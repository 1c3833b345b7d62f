"""The label of `--default`, which is written like those of a rule table but need not be one of them."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from treegen._util.arrays import Array
from treegen._util.errors import DataError, OptionError, show
from treegen.data.classes import find_class
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import Label, as_number
from treegen.io.infer.numbers import readings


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
    if not table.schema.decimal and ("," in text or table.read_report.dialect.get("delimiter") == "semicolon"):
        raise DataError(f"--default {show(text)} can be read two ways; give --decimal point or comma")
    return comma if table.schema.decimal == "comma" else point
