"""The DuckDB query that turns regular delimited text into columns. It is told everything, and guesses nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treegen.table.engine import connect, literal
from treegen.table.numbers import MISSING_WORDS, PLAIN
from treegen.table.schema import MAX_LINE_BYTES
from treegen.table.sheet import Cells, Numbers, Texts, Unread, factorize


@dataclass(frozen=True)
class Scan:
    """The `numeric` columns are expected to hold plain numbers with the decimal `mark`; the others stay text.

    `gappy` ones have words for missing values too. With `doubtful`, every cell is checked before it is converted.
    The `unwanted` ones are passed over.
    """

    width: int
    numeric: frozenset[int]
    gappy: frozenset[int]
    mark: str
    doubtful: bool
    unwanted: frozenset[int]

    def run(self, file: str, delimiter: str, skip: int) -> list[Cells]:
        import duckdb

        def source(doubles: frozenset[int]) -> str:
            types = ", ".join(f"c{i}: '{'DOUBLE' if i in doubles else 'VARCHAR'}'" for i in range(self.width))
            return (
                f"read_csv({file}, auto_detect = false, header = false, skip = {skip}, columns = {{{types}}}, "
                f"delim = {literal(delimiter)}, quote = '\"', escape = '\"', comment = '', strict_mode = true, "
                f"decimal_separator = '{'.' if self.mark == 'point' else ','}', max_line_size = {MAX_LINE_BYTES}, "
                f"buffer_size = {2 * MAX_LINE_BYTES}, compression = 'none', hive_partitioning = false)"
            )

        with connect() as database:

            def fetch(direct: frozenset[int], converted: frozenset[int]) -> list[Cells]:
                wanted = [i for i in range(self.width) if i not in self.unwanted]
                columns = ", ".join(self._number(i) if i in converted else f"c{i}" for i in wanted)
                query = f"SELECT {columns if converted or self.unwanted else '*'} FROM {source(direct)}"
                found = dict(zip(wanted, map(_cells, database.execute(query).fetchnumpy().values()), strict=True))
                unread = Unread.of(len(found[wanted[0]]))
                return [found.get(i, unread) for i in range(self.width)]

            try:
                if not (self.doubtful and self.numeric):
                    return fetch(self.numeric - self.gappy, self.gappy)
            except duckdb.ConversionException:
                pass  # further down, some column holds more than its first cells promised
            suspects, pattern = sorted(self.numeric), literal(f" *(?:{PLAIN[self.mark].pattern})? *")
            checks = ", ".join(f"bool_and(regexp_full_match({_known(i)}, {pattern}))" for i in suspects)
            verdicts = database.execute(f"SELECT {checks} FROM {source(frozenset())}").fetchall()[0]
            plain = frozenset(i for i, verdict in zip(suspects, verdicts, strict=True) if verdict is not False)
            return fetch(frozenset(), plain)

    def _number(self, column: int) -> str:
        text = _known(column) if self.mark == "point" else f"translate({_known(column)}, ',.', '.,')"
        return f"CAST({text} AS DOUBLE) AS c{column}"


def _known(column: int) -> str:
    """A cell, or NULL for a word that means missing. DuckDB's own `nullstr` would take those from text columns too."""
    words = ", ".join(map(literal, sorted(MISSING_WORDS)))
    return f"CASE WHEN c{column} NOT BETWEEN '+' AND ':' AND trim(c{column}) IN ({words}) THEN NULL ELSE c{column} END"


def _cells(column: Any) -> Cells:
    if column.dtype == np.float64:
        return Numbers(np.ma.filled(column, np.nan))
    return Texts(*factorize(np.ma.filled(column, "")))
