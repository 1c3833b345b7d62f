"""How a file was read."""

from typing import Any

import numpy as np

from treegen.data.column import MISSING
from treegen.data.read_report import SourceColumn
from treegen.data.table import Table
from treegen.model.describe import printable
from treegen.view.text.grid import grid

_TOP = 5


def inspection(table: Table) -> dict[str, Any]:
    """The object that `treegen inspect --json` prints."""
    return {
        "rows": len(table),
        "target": table.schema.target,
        "task": "regress" if table.schema.regression else "classify",
        "classes": list(table.schema.classes),
        "dialect": dict(table.read_report.dialect),
        "columns": list(map(_column, table.read_report.source_columns)),
        "notes": list(map(str, table.read_report.notes)),
    }


def _column(finding: SourceColumn) -> dict[str, Any]:
    column, values = finding.column, finding.values
    known = values[values != MISSING if not column.is_ordered else ~np.isnan(values)]
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "used": not finding.left_out}
    facts |= {"left_out": str(finding.left_out) if finding.left_out else None, "missing": len(values) - len(known)}
    if column.is_ordered:
        return facts | {"range": [column.show(known.min()), column.show(known.max())] if len(known) else None}
    counts = np.bincount(known, minlength=len(column.categories))
    top = {column.categories[code]: int(counts[code]) for code in np.argsort(-counts, kind="stable")[:_TOP]}
    return facts | {"distinct": len(column.categories), "top": top}


def inspection_text(origin: str, facts: dict[str, Any]) -> str:
    dialect = ", ".join(
        key.replace("_", " ") if value is True else f"{key.replace('_', ' ')} {value}"
        for key, value in facts["dialect"].items()
        if value
    )
    task = f"{len(facts['classes']):,} classes" if facts["classes"] else "a number (regression)"
    head = [
        ("file", origin),
        ("read as", dialect),
        ("rows", f"{facts['rows']:,}"),
        ("target", f"{facts['target']}, {task}"),
    ]
    rows = [("", "column", "kind", "missing", "use", "values")]
    for position, column in enumerate(facts["columns"], 1):
        use = _use(column, facts["target"])
        rows.append((str(position), column["name"], column["kind"], f"{column['missing']:,}", use, _values(column)))
    notes = [f"note: {printable(note)}" for note in facts["notes"]]
    return "\n".join([*grid(head, "<"), "", *grid(rows, "><<><"), *[""] * bool(notes), *notes, ""])


def _use(column: dict[str, Any], target: str) -> str:
    if column["used"]:
        return "input"
    return "target" if column["name"] == target else f"left out: {column['left_out']}"


def _values(column: dict[str, Any]) -> str:
    if "range" in column:
        return " to ".join(column["range"] or ())
    top = [f"{name if len(name) <= 24 else name[:21] + '...'} ({count:,})" for name, count in column["top"].items()]
    rest: int = column["distinct"] - len(top)
    return ", ".join(top) + f" and {rest:,} more" * (rest > 0)
