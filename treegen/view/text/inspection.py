"""How a file was read, as `treegen inspect` shows it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treegen.data.column import DerivedColumn
from treegen.data.read_report import SourceColumn
from treegen.data.table import Table
from treegen.model.describe import printable
from treegen.view.text.grid import grid

#: So many of the commonest categories fit on a line.
_MOST_CATEGORIES = 5
#: A longer category is cut, so that one of free text does not fill the line.
_LONGEST_CATEGORY = 24
_ELLIPSIS = "..."


def inspection(table: Table) -> dict[str, Any]:
    """The object that `treegen inspect --json` prints."""
    return {
        "rows": len(table),
        "target": table.schema.target,
        "task": table.schema.task.name,
        "classes": list(table.schema.classes),
        "dialect": dict(table.read_report.source_facts),
        "columns": list(map(_column_facts, table.read_report.source_columns)),
        "notes": list(map(str, table.read_report.notes)),
    }


def _column_facts(source: SourceColumn) -> dict[str, Any]:
    """An ordered column has its `range`; one of categories has their number and the commonest."""
    column = source.column
    known = source.values[~column.is_missing(source.values)]
    facts: dict[str, Any] = {
        "name": column.name,
        "kind": column.kind,
        "used": source.is_input,
        "left_out": None if source.is_input else str(source.left_out),
        "missing": len(source.values) - len(known),
    }
    if isinstance(column, DerivedColumn):
        facts["formula"] = column.formula.text
    if column.is_ordered:
        facts["range"] = [column.show(known.min()), column.show(known.max())] if len(known) else None
    else:
        counts = np.bincount(known, minlength=len(column.categories))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        facts["distinct"] = len(column.categories)
        facts["top"] = {column.categories[code]: int(counts[code]) for code in commonest}
    return facts


def inspection_text(origin: str, facts: dict[str, Any]) -> str:
    """What `inspection` returned, for a terminal."""
    task = f"{len(facts['classes']):,} classes" if facts["classes"] else "a number (regression)"
    head = [
        ("file", origin),
        ("read as", _dialect_text(facts["dialect"])),
        ("rows", f"{facts['rows']:,}"),
        ("target", f"{facts['target']}, {task}"),
    ]
    rows = [("", "column", "kind", "missing", "use", "values")]
    for number, column in enumerate(facts["columns"], 1):
        use = _use_text(column, facts["target"])
        rows.append((str(number), column["name"], column["kind"], f"{column['missing']:,}", use, _values_text(column)))
    lines = [*grid(head, "<"), "", *grid(rows, "><<><")]
    if facts["notes"]:
        lines.append("")
        lines += [f"note: {printable(note)}" for note in facts["notes"]]
    return "\n".join([*lines, ""])


def _dialect_text(dialect: Mapping[str, str | int | bool]) -> str:
    """Each setting with its value. A flag is only named, and what is off or zero is left out."""
    parts = []
    for key, value in dialect.items():
        name = key.replace("_", " ")
        if value is True:
            parts.append(name)
        elif value:
            parts.append(f"{name} {value}")
    return ", ".join(parts)


def _use_text(column: dict[str, Any], target: str) -> str:
    if column["used"]:
        return f"= {column['formula']}" if "formula" in column else "input"
    return "target" if column["name"] == target else f"left out: {column['left_out']}"


def _values_text(column: dict[str, Any]) -> str:
    if "range" in column:
        return " to ".join(column["range"] or ())
    text = ", ".join(f"{_cut(name)} ({count:,})" for name, count in column["top"].items())
    others = column["distinct"] - len(column["top"])
    return f"{text} and {others:,} more" if others > 0 else text


def _cut(category: str) -> str:
    if len(category) <= _LONGEST_CATEGORY:
        return category
    return category[: _LONGEST_CATEGORY - len(_ELLIPSIS)] + _ELLIPSIS
