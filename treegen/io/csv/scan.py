"""The DuckDB queries that turn regular delimited text into columns. DuckDB is told everything, and guesses nothing.

In the queries, the column at position 3 is `c3`.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.data.schema import MAX_LINE_BYTES
from treegen.data.text import MISSING_WORDS, PLAIN
from treegen.io.csv.plan import ScanPlan
from treegen.io.duckdb_engine import connect, literal
from treegen.io.raw_table import Cells, Numbers, Texts, Unread, factorize

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NO_COLUMNS: frozenset[int] = frozenset()


def scan(plan: ScanPlan, file: str, delimiter: str, *, skip_lines: int, line_feeds: bool = False) -> list[Cells]:
    """The columns of `file`, which is a SQL literal. Text that is not regular raises `duckdb.Error`.

    `line_feeds` says that lines end in those. Otherwise DuckDB takes the first line end that it sees, even in quotes.

    One pass is enough if the numeric columns hold what their first cells suggest. Otherwise a pass finds those that
    do, and another reads the rest as text.
    """
    with connect() as database:
        scanner = _Scanner(database, plan, file, delimiter, skip_lines, line_feeds)
        columns = scanner.fetch_as_planned()
        doubtful = frozenset(column for column in plan.whole_so_far if _may_have_thousands(columns[column]))
        if doubtful:
            columns = replace(scanner, plan=replace(plan, numeric=plan.numeric - doubtful)).fetch_as_planned()
        return columns


def _may_have_thousands(cells: Cells) -> bool:
    """Whether a mark has turned up in the numbers. `1.000` alone leaves no trace, but it does beside `1.200`."""
    return isinstance(cells, Numbers) and bool((cells.values > np.floor(cells.values)).any())


@dataclass(frozen=True)
class _Scanner:
    """Runs queries over one file."""

    database: "DuckDBPyConnection"
    plan: ScanPlan
    file: str
    delimiter: str
    skip_lines: int
    line_feeds: bool

    def fetch_as_planned(self) -> list[Cells]:
        """Every column: as numbers if the plan expects them and every cell is one, and otherwise as text."""
        import duckdb

        plan = self.plan
        if not (plan.has_lax_numbers and plan.numeric):
            with suppress(duckdb.ConversionException):
                cast = plan.numeric & plan.with_missing_words
                return self.fetch(parsed=plan.numeric - cast, cast=cast)
        return self.fetch(parsed=_NO_COLUMNS, cast=self.confirm_numeric())

    def fetch(self, parsed: frozenset[int], cast: frozenset[int]) -> list[Cells]:
        """Every column. Those `parsed` are read as numbers, which is fastest; those `cast` are first read as text."""
        plan = self.plan
        wanted = [column for column in range(plan.width) if column not in plan.unwanted]
        if cast or plan.unwanted or plan.usual_values:
            selection = ", ".join(
                self._as_number(column) if column in cast else self._as_read(column) for column in wanted
            )
        else:
            selection = "*"
        arrays = self.database.execute(f"SELECT {selection} FROM {self._read_csv(parsed)}").fetchnumpy()
        found = {column: self._cells(column, arrays) for column in wanted}
        unread = Unread.of(len(found[wanted[0]]))
        return [found.get(column, unread) for column in range(plan.width)]

    def confirm_numeric(self) -> frozenset[int]:
        """Those of the plan's numeric columns in which every cell is a plain number or is missing."""
        columns = sorted(self.plan.numeric)
        pattern = literal(f" *(?:{PLAIN[self.plan.decimal].pattern})? *")
        checks = ", ".join(f"bool_and(regexp_full_match({_unless_missing(column)}, {pattern}))" for column in columns)
        verdicts = self.database.execute(f"SELECT {checks} FROM {self._read_csv(_NO_COLUMNS)}").fetchall()[0]
        # The verdict on a column with no value at all is NULL.
        return frozenset(column for column, verdict in zip(columns, verdicts, strict=True) if verdict is not False)

    def _read_csv(self, parsed: frozenset[int]) -> str:
        """The file as a table, in which the `parsed` columns are numbers and the others text."""
        types = ", ".join(
            f"c{column}: 'DOUBLE'" if column in parsed else f"c{column}: 'VARCHAR'" for column in range(self.plan.width)
        )
        new_line = r", new_line = '\n'" if self.line_feeds else ""
        mark = "." if self.plan.decimal == "point" else ","
        return (
            f"read_csv({self.file}, auto_detect = false, header = false, skip = {self.skip_lines}, "
            f"columns = {{{types}}}, delim = {literal(self.delimiter)}, quote = '\"', escape = '\"', comment = '', "
            f"strict_mode = true, decimal_separator = '{mark}', max_line_size = {MAX_LINE_BYTES}, "
            f"buffer_size = {2 * MAX_LINE_BYTES}, compression = 'none', hive_partitioning = false{new_line})"
        )

    def _as_number(self, column: int) -> str:
        """Select a column of text as numbers."""
        text = _unless_missing(column)
        if self.plan.decimal != "point":
            text = f"translate({text}, ',.', '.,')"
        return f"CAST({text} AS DOUBLE) AS c{column}"

    def _as_read(self, column: int) -> str:
        """Select a column as it is or, if it has usual values, as two: the code of such a value, and any other."""
        usual = self.plan.usual_values.get(column)
        if usual is None:
            return f"c{column}"
        cases = " ".join(f"WHEN {literal(value)} THEN {code}" for code, value in enumerate(usual))
        return (
            f"CASE c{column} {cases} END AS code{column}, "
            f"CASE WHEN code{column} IS NULL THEN c{column} END AS other{column}"
        )

    def _cells(self, column: int, arrays: Mapping[str, Any]) -> Cells:
        """One column of a query's result, in which NULL is masked."""
        usual = self.plan.usual_values.get(column)
        if usual is not None:
            return _merged_texts(usual, arrays[f"code{column}"], arrays[f"other{column}"])
        array = arrays[f"c{column}"]
        if array.dtype == np.float64:
            return Numbers(np.ma.filled(array, np.nan))
        return Texts(*factorize(np.ma.filled(array, "")))


def _unless_missing(column: int) -> str:
    """A cell, or NULL for a word that means missing. DuckDB's own `nullstr` would take those from text columns too.

    The range is that of text that starts like a number, which is spared the slower test.
    """
    words = ", ".join(map(literal, sorted(MISSING_WORDS)))
    return f"CASE WHEN c{column} NOT BETWEEN '+' AND ':' AND trim(c{column}) IN ({words}) THEN NULL ELSE c{column} END"


def _merged_texts(usual: list[str], usual_codes: Any, others: Any) -> Texts:
    """One column from two: a cell has a code among the `usual` values or, where that is masked, is in `others`."""
    other_rows = np.flatnonzero(np.ma.getmaskarray(usual_codes))
    other_codes, other_values = factorize(np.ma.filled(others[other_rows], ""))
    codes = np.ma.getdata(usual_codes).astype(np.int64)
    codes[other_rows] = other_codes + len(usual)

    # The usual values come from stripped cells, so some may not occur as they are.
    occurs = np.bincount(codes, minlength=len(usual)) > 0
    if not occurs.all():
        codes = (np.cumsum(occurs) - 1)[codes]
    return Texts(codes, list(compress([*usual, *other_values], occurs.tolist())))
