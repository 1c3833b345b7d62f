"""Reads the columns of a rule table, in which a cell may stand for any value, and notices such tables."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from treegen._util.arrays import Array, Bools
from treegen._util.errors import DataError, listing, show
from treegen.data.column import CategoryColumn, Column
from treegen.data.read_report import ConditionCell
from treegen.data.schema import Schema
from treegen.data.text import as_number, plain_decimal, tidy
from treegen.io.infer.kinds import Interpreter
from treegen.io.raw_table import Cells, RawTable, Texts

_DASHES = frozenset("-\u2010\u2011\u2012\u2013\u2014\u2212")  # editors turn a lone hyphen into any of these
_WILD = _DASHES | {"*"}
#: A table of more rows than this was not typed as rules.
FEW_ROWS = 1_000
_PAIRS = {"0": "1", "no": "yes", "n": "y", "false": "true", "f": "t", "off": "on"}
_IMPLIED = {one: other for pair in _PAIRS.items() for one, other in (pair, pair[::-1]) if one != "f"}  # F may be female
_REMARK = re.compile(r"#|rule( (#|id|name|no|number))?|(comment|description|note|remark)s?")
_NUMBERING = frozenset(["id", "no", "nr", "order", "prio", "priority", "rank"])
_LONGEST_CONDITION = 80  # characters; the pattern takes more than linear time
_BOUND = r"[-+]?[$€£¥]?\s?(?:\d{4}-\d\d-\d\d|[.,]?\d[\d.,]*(?:\s\d{3})*)(?:\s?(?:[$€£¥%]|[a-z]{1,6}))?"
#: A cell that asks for a range of numbers or dates, or for anything but a value.
_CONDITION = re.compile(
    "|".join(
        [
            rf"(?:[\w ]*[<>≤≥]=?|=[<>]|under|over|below|above|up to|(?:less|more) than|at (?:least|most))\s*{_BOUND}.*",
            rf"[\[\]()]?\s*{_BOUND}\s*(?:\.{{2,3}}|…|[-\u2010-\u2015~]|\sto\s)\s*{_BOUND}\s*[\[\]()]?",
            rf"[\[\]()]\s*{_BOUND}\s*[,;]\s*{_BOUND}\s*[\[\]()]",
            rf"{_BOUND}\s*(?:\+|(?:and|or) (?:more|less|over|under|above|below|up|older|younger))",
            r"(?:!=|<>|≠).+|not\s*\(.+\)",
        ]
    ),
    re.IGNORECASE,
)


def wild_cells(tokens: Iterable[str], case_sensitive: bool) -> frozenset[str]:
    """The cells that `--dont-care` means."""
    forms = (str,) if case_sensitive else (str, str.lower, str.upper, str.capitalize)
    named = frozenset(form(tidy(token)) for token in tokens for form in forms)
    return named | _DASHES if named & _DASHES else named


def is_two_valued(column: Column) -> bool:
    """Whether the column's categories are a pair like yes and no, which leaves no other value to think of."""
    return len(column.categories) == 2 and _PAIRS.get(column.categories[0].lower()) == column.categories[1].lower()


def refuse_unread_rules(sheet: RawTable, positions: Iterable[int], explained: Collection[str], *, rules: bool) -> None:
    """Stop where `-` or `*` may mean any value, since as a category it gives a program that only looks right.

    In a table that is known to hold `rules`, one such column is enough.
    """
    found = {
        position: marks
        for position in (positions if rules or len(sheet) <= FEW_ROWS else ())
        if (marks := _wild_marks(sheet.cells[position], explained, rules))
    }
    if len(found) < (1 if rules else 2):
        return
    position, texts = min(found), sheet.cells[min(found)].texts()
    row = int(np.array([tidy(value) in found[position] for value in texts.values])[texts.codes].argmax())
    shown = sorted({show("-" if mark in _DASHES else mark) for marks in found.values() for mark in marks})
    remedies = [
        " ".join(f"--dont-care {mark}" for mark in shown) + " if that means any value",
        *[f"--missing {show(min(found[position]))} if it means no value"] * (not rules),
        "or --literal if it is a value like any other",
    ]
    where = f"{' or '.join(shown)} in {listing((sheet.names[each] for each in found), 4)}"
    raise sheet.error(row, position, f"this looks like a table of rules, with {where}; give {', '.join(remedies)}")


def _wild_marks(cells: Cells, explained: Collection[str], rules: bool) -> set[str]:
    """The bare dashes and stars among words or bits. Beside other signs, such as `+`, they are values."""
    values = set(map(tidy, cells.values)) - {"", *explained} if isinstance(cells, Texts) else set()
    if not values & _WILD or not (rules or values - _WILD):
        return set()
    wordlike = str.isalnum if rules else str.isalpha
    return (
        values & _WILD if all(value in ("0", "1") or any(map(wordlike, value)) for value in values - _WILD) else set()
    )


def dash_notes(schema: Schema) -> Iterator[str]:
    """For a table that is to be honoured exactly, a note on dashes that were too few to stop for."""
    dashed = [column.name for column in schema.columns if _WILD & {*column.categories} and "+" not in column.categories]
    if dashed:
        yield f"in {listing(dashed)}, - or * is a value like any other; give --dont-care if it means any value"


def is_remark(name: str, cells: Texts | None = None) -> bool:
    """Whether a column numbers or describes the rules. As an input, it would make each apply to its own name alone."""
    key = name.casefold().replace("_", " ").rstrip(".")
    if cells is not None and key in _NUMBERING:
        return len(cells.values) == len(cells) and all(any(map(str.isdigit, value)) for value in cells.values)
    return bool(_REMARK.fullmatch(key))


def is_truth_table(inputs: list[Texts], wild: Collection[str]) -> bool:
    """Whether there are several inputs, and all are bits. Beside other columns, 0 and 1 may be the first of many."""
    values = {tidy(value) for texts in inputs for value in texts.values} - {"", *wild}
    return len(inputs) > 1 and bool(values) and values <= {"0", "1", "0.0", "1.0"}


def check_answers(sheet: RawTable, position: int, known: Bools, wild: Collection[str], *, literal: bool) -> None:
    """Every rule needs an answer, or a later rule would silently take its inputs."""
    if sheet.headings and not literal and (odd := {*map(tidy, sheet.headings)} & {*wild} & _WILD):
        raise DataError(
            f"{sheet.origin} has a column named {show(min(odd))}; if its first row is a rule, give --no-header"
        )
    texts, blank = sheet.cells[position].texts(), np.logical_and.reduce([cells.empty() for cells in sheet.cells])
    if (unanswered := ~known & ~blank).any():
        raise sheet.error(int(unanswered.argmax()), position, "this rule has no answer; give it one, or delete it")
    values = list(map(tidy, texts.values))
    if not literal and "+" not in values and (open_ := np.isin(values, list({*wild} & _WILD))[texts.codes]).any():
        raise sheet.error(
            int(open_.argmax()),
            position,
            "an answer cannot be left open; choose one, or give --literal if this is a label",
        )


def _is_condition(text: str) -> bool:
    return bool(len(text) < _LONGEST_CONDITION and _CONDITION.fullmatch(text) and np.isnan(as_number(text)))


def find_condition(sheet: RawTable, position: int) -> ConditionCell | None:
    """The first cell such as `<18` or `18-65`. As a name, it would give a program that no number matches."""
    texts = sheet.cells[position]
    if not isinstance(texts, Texts):
        return None
    conditions = np.array([_is_condition(tidy(value)) for value in texts.values])[texts.codes]
    if not conditions.any():
        return None
    row = int(conditions.argmax())
    return ConditionCell(sheet.origin, sheet.locate(row), sheet.names[position], tidy(texts.values[texts.codes[row]]))


def rule_column(
    reader: Interpreter, position: int, wild: Collection[str], known: Bools, *, ordered: bool
) -> tuple[Column, Array]:
    """A column in which a missing value stands for any. Rules name exact values, so numbers too are categories."""
    sheet = reader.sheet
    texts = sheet.cells[position].texts()
    if "" not in wild and (empty := texts.empty() & known).any():
        problem = (
            "this cell is empty, or merged with one above; fill it in, or give --dont-care '' if it means any value"
        )
        raise sheet.error(int(empty.argmax()), position, problem)
    values = ["" if tidy(value) in wild else value for value in texts.values]
    blanked = [*sheet.cells[:position], Texts(texts.codes, values), *sheet.cells[position + 1 :]]
    reader = replace(reader, sheet=replace(sheet, cells=blanked))
    column, cells = reader.as_numbers(position) if ordered else reader.categories(position)
    if (absent := (np.isnan(cells) if ordered else cells < 0) & known & ~blanked[position].empty()).any():
        raise sheet.error(int(absent.argmax()), position, "a rule cannot ask for a missing value; name a value, or any")
    if ordered:
        return column, cells
    return _with_equivalents(column, cells, has_wild="" in values)


def _with_equivalents(column: Column, codes: Array, *, has_wild: bool) -> tuple[Column, Array]:
    """Make one category of 2 and 2.0, and add the `no` that a column of `yes` and wild cells implies."""
    meaning = {name: plain_decimal(name) for name in column.categories}
    names = set(meaning.values())
    if has_wild and len(names) == 1 and (opposite := _IMPLIED.get((only := column.categories[0]).lower())):
        names.add(opposite.upper() if only.isupper() else opposite.title() if only.istitle() else opposite)
    code = {name: position for position, name in enumerate(sorted(names))}
    spellings = {text: meaning[name] for text, name in column.spellings.items()}
    spellings |= {text: name for text, name in meaning.items() if text != name}
    if any(as_number(name) % 1 > 0 for name in names):  # programs write the whole numbers of such a column with .0
        spellings |= {f"{name}.0": name for name in names if name.lstrip("-").isdecimal()}
    recoded = np.array([*(code[meaning[name]] for name in column.categories), -1], np.int32)[codes]
    return CategoryColumn(column.name, tuple(code), dict(sorted(spellings.items()))), recoded
