"""SQL that reads a cell of any type as the number, days, seconds or category that the tree tests.

An expression is a list of lines. A line may hold a line break of the user's, which must not be indented.
"""

from treegen.codegen.sql.dialects import SqlDialect
from treegen.data.column import Column

Lines = list[str]

#: How engines print the boolean that an import has made of a category.
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "t", "y"), ("true", "1")),
    **dict.fromkeys(("false", "no", "f", "n"), ("false", "0")),
}


class CellReader:
    """Reads the `cell` of one column. Text that is no plain number or ISO date stops the query."""

    def __init__(self, dialect: SqlDialect, column: Column, cell: str, missing_words: list[str]) -> None:
        self.dialect = dialect
        self.column = column
        self.cell = cell
        self.missing_words = ", ".join(map(dialect.string, missing_words))
        self.text = f"CAST({cell} AS {dialect.text})"
        if all(category == category.strip(" ") for category in column.categories):  # in a frame, spaces may count
            self.text = f"trim({self.text})"
        if column.kind == "date":
            self.text = self._line(dialect.date_text)

    def expression(self) -> Lines:
        """The value that the tree tests, or NULL if it is missing."""
        dialect = self.dialect
        if self.column.takes_text:
            return self._category()
        if self.column.input_kind == "number":
            return self._checked(self._lines(dialect.number_of_cell), "a plain number")
        if self.column.kind == "time":
            return self._checked(self._seconds(), "seconds or a time like 16:41:00")
        branches = [
            (self._line(dialect.is_number), self._lines(dialect.stored_number)),
            (f"{self.text} LIKE '____-__-__%'", self._lines(dialect.days_of_text)),
        ]
        return self._checked(_case(branches), "an ISO date")

    def _seconds(self) -> Lines:
        """A number as it is, or the text of a time or an interval taken apart at its first colon."""
        dialect = self.dialect
        colon = self._line(dialect.first_colon)

        def figure(place: str) -> str:
            return f"CAST(substr({self.text}, {place}) AS {dialect.double})"

        first = figure(f"1, {colon} - 1")
        with_seconds = [f"3600 * {first}", f"  + 60 * {figure(f'{colon} + 1, 2')}", f"  + {figure(f'{colon} + 4')}"]
        rest = figure(f"{colon} + 1")
        if self.column.minutes_first:
            one_colon = (dialect.is_time(self.text, 1, fraction=True), [f"60 * {first}", f"  + {rest}"])
        else:
            one_colon = (dialect.is_time(self.text, 1, fraction=False), [f"3600 * {first}", f"  + 60 * {rest}"])
        branches = [
            (self._line(dialect.is_number), self._lines(dialect.stored_number)),
            (dialect.is_time(self.text, 2, fraction=True), with_seconds),
            one_colon,
            (f"{colon} = 0", self._lines(dialect.number_of_cell.replace("{cell}", "{text}"))),
        ]
        return _case(branches)

    def _line(self, template: str) -> str:
        return template.format(cell=self.cell, text=self.text)

    def _lines(self, template: str) -> Lines:
        return list(map(self._line, template.split("\n")))

    def _checked(self, value: Lines, wanted: str) -> Lines:
        """NULL for a word that means missing, and else `value`, which must not be NULL."""
        problem = self.dialect.string(f"column {self.column.name} must be {wanted}, not ")
        failure = self.dialect.failure.format(message=f"{problem} || {self.text}")
        is_missing = f"coalesce(upper({self.text}), '') IN ({self.missing_words})"
        return _case([(is_missing, ["NULL"])], ["coalesce(", *_indented([*value[:-1], f"{value[-1]},", failure]), ")"])

    def _category(self) -> Lines:
        """An import may have made a boolean or a number of a category, which then prints in another way."""
        dialect = self.dialect
        column = self.column
        branches = [
            (f"{self.text} = {dialect.string(printed)}", [dialect.string(category)])
            for category in column.categories
            for printed in _TRUTHS.get(category.lower(), ())
            if printed not in column.codes
        ]
        if column.codes_by_number:
            by_value = [
                (dialect.number(value), [dialect.string(column.categories[code])])
                for value, code in sorted(column.codes_by_number.items())
            ]
            numbers = _case(by_value, [self.text], subject=self._line(dialect.stored_number))
            branches.append((self._line(dialect.is_number), numbers))
        if not branches:
            return [self.text]
        return _case([(self._line(dialect.is_text), [self.text]), *branches], [self.text])


def _case(branches: list[tuple[str, Lines]], otherwise: Lines | None = None, subject: str = "") -> Lines:
    """A CASE with a WHEN for each condition and its value."""
    lines = []
    for condition, (first, *rest) in branches:
        lines += [f"WHEN {condition} THEN {first}", *rest]
    if otherwise:
        lines += [f"ELSE {otherwise[0]}", *otherwise[1:]]
    return [f"CASE {subject}".rstrip(), *_indented(lines), "END"]


def _indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]
