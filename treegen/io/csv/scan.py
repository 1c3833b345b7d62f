"""The DuckDB query that turns regular delimited text into columns. It is told everything, and guesses nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from treegen.data.schema import MAX_LINE_BYTES
from treegen.data.text import MISSING_WORDS, PLAIN
from treegen.io.duckdb_engine import connect, literal
from treegen.io.raw_table import Cells, Numbers, Texts, Unread, factorize


@dataclass(frozen=True)
class Scan:
    """The `numeric` columns are expected to hold plain numbers with the decimal `mark`; the others stay text.

    `gappy` ones have words for missing values too. With `doubtful`, every cell is checked before it is converted.
    The `unwanted` ones are passed over. For some text columns the `usual` values are known, and DuckDB gives those as
    numbers, which saves making an object of each cell.
    """

    width: int
    numeric: frozenset[int]
    gappy: frozenset[int]
    mark: str
    doubtful: bool
    unwanted: frozenset[int]
    usual: Mapping[int, list[str]]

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
                columns = ", ".join(self._number(i) if i in converted else self._plain(i) for i in wanted)
                query = f"SELECT {columns if converted or self.unwanted or self.usual else '*'} FROM {source(direct)}"
                arrays = database.execute(query).fetchnumpy()
                found = {
                    i: _texts(self.usual[i], arrays[f"code{i}"], arrays[f"other{i}"])
                    if i in self.usual
                    else _cells(arrays[f"c{i}"])
                    for i in wanted
                }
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

    def _plain(self, column: int) -> str:
        if column not in self.usual:
            return f"c{column}"
        cases = " ".join(f"WHEN {literal(value)} THEN {code}" for code, value in enumerate(self.usual[column]))
        code = f"CASE c{column} {cases} END"
        return f"{code} AS code{column}, CASE WHEN code{column} IS NULL THEN c{column} END AS other{column}"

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


def _texts(usual: list[str], codes: Any, others: Any) -> Texts:
    """A cell has a code among the `usual` values, or else is one of the `others`."""
    odd, codes = np.flatnonzero(np.ma.getmaskarray(codes)), np.ma.getdata(codes).astype(np.int64)
    more, values = factorize(np.ma.filled(others[odd], ""))
    codes[odd] = more + len(usual)
    used = np.bincount(codes, minlength=len(usual)) > 0
    return Texts(
        codes if used.all() else (np.cumsum(used) - 1)[codes], list(compress([*usual, *values], used.tolist()))
    )
