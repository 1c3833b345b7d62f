"""The record of how a file was read, for the summary and for `treegen inspect`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from treegen.arrays import Array
from treegen.table.schema import Column


@dataclass(frozen=True, eq=False)
class Finding:
    """One column of the source. `left_out` says why the tree may not test it, and is empty if it may."""

    column: Column
    values: Array
    left_out: str = ""


@dataclass(frozen=True)
class Survey:
    """`notes` are the decisions that a user should hear of; `in_time_order` marks a log."""

    origin: str = "the data"
    stem: str = "model"
    dialect: Mapping[str, str | int | bool] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    in_time_order: bool = False
