"""The label of `--default`, which is written like those of a rule table but need not be one of them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array
from treegen._util.errors import DataError, OptionError, show
from treegen.data.classes import find_class
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import Label, as_number
from treegen.io.infer.numbers import readings
from treegen.io.infer.target import MAX_MAGNITUDE


def with_label(table: Table, label: str) -> tuple[Schema, Array]:
    """The schema and the labels, with that of `--default` after them. A new class takes its place in the order."""
    schema = table.schema
    label = label.strip()
    if not schema.classes:
        return schema, np.append(table.labels, _default_number(table, label))
    with suppress(DataError):
        return schema, np.append(table.labels, find_class(schema, label, "--default"))
    if not label:
        raise OptionError("--default needs a label")
    return _with_new_class(schema, table.labels, label)


def _with_new_class(schema: Schema, labels: Array, text: str) -> tuple[Schema, Array]:
    """Add a class, typed like the others, and sort the classes again: by value if all are numbers, else by text."""
    values = [*map(as_number, schema.class_names), as_number(text)]
    all_numbers = not np.isnan(values).any()
    new_class: Label = text
    if isinstance(schema.classes[0], bool) and text.lower() in ("true", "false"):
        new_class = text.lower() == "true"
    elif all_numbers and not isinstance(schema.classes[0], str):
        new_class = int(values[-1]) if values[-1].is_integer() else values[-1]

    classes = [*schema.classes, new_class]
    labels = np.append(labels, len(classes) - 1)
    order = np.argsort(values if all_numbers else [*schema.class_names, str(new_class)], kind="stable")
    new_codes = np.argsort(order)
    return replace(schema, classes=tuple(classes[code] for code in order)), new_codes[labels]


def _default_number(table: Table, text: str) -> float:
    """A number that may be written as the target's cells are."""
    point, comma = readings(text)
    values = {value for value in (point, comma) if abs(value) <= MAX_MAGNITUDE}
    if not values:
        raise DataError(
            f"--default {show(text)} is not a number, as {show(table.schema.target)} is; try --task classify"
        )
    if len(values) == 1:
        return values.pop()
    if not table.schema.decimal and ("," in text or table.read_report.source_facts.get("delimiter") == "semicolon"):
        raise DataError(f"--default {show(text)} can be read two ways; give --decimal point or comma")
    return comma if table.schema.decimal == "comma" else point
