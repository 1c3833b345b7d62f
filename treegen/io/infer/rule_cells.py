"""Recognises the cells that are peculiar to a table of rules: wildcards, conditions such as `<18`, and remarks."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from treegen._util.arrays import Bools
from treegen._util.errors import DataError, listing, show
from treegen.data.column import Column
from treegen.data.notes import Note
from treegen.data.read_report import ConditionCell
from treegen.data.schema import Schema
from treegen.data.text import as_number, tidy
from treegen.io.infer.notes import DashesReadAsValues
from treegen.io.raw_table import Cells, RawTable, Texts

#: A table of more rows than this was not typed as rules.
MAX_TYPED_RULES = 1_000

#: Editors turn a lone hyphen into any of these.
_DASHES = frozenset("-\u2010\u2011\u2012\u2013\u2014\u2212")
#: The cells that people commonly write for any value.
_USUAL_WILDCARDS = _DASHES | {"*"}

#: Pairs of values that leave no third, each in sorted order.
_PAIRS = {"0": "1", "no": "yes", "n": "y", "false": "true", "f": "t", "off": "on"}
#: The value whose existence follows from another's. A lone F implies nothing, since it may mean female.
_OPPOSITES = {no: yes for no, yes in _PAIRS.items() if no != "f"} | {yes: no for no, yes in _PAIRS.items()}

_REMARK_NAME = re.compile(r"#|rule( (#|id|name|no|number))?|(comment|description|note|remark)s?")
#: Names of columns that are remarks only if their cells number the rules.
_NUMBERING_NAMES = frozenset(["id", "no", "nr", "order", "prio", "priority", "rank"])

#: Longer cells are not tried as conditions, since the pattern takes more than linear time.
_MAX_CONDITION_LENGTH = 80
#: A number or an ISO date, perhaps with a currency or a unit.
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


def wildcard_cells(tokens: Iterable[str], case_sensitive: bool) -> frozenset[str]:
    """The cells that match any value, given the tokens of `--dont-care`. One dash stands for all of them."""
    cells = {tidy(token) for token in tokens}
    if not case_sensitive:
        cells |= {form for cell in cells for form in (cell.lower(), cell.upper(), cell.capitalize())}
    if cells & _DASHES:
        cells |= _DASHES
    return frozenset(cells)


def refuse_unexplained_wildcards(
    raw: RawTable, positions: Iterable[int], explained: Collection[str], *, rules: bool
) -> None:
    """Stop where `-` or `*` may mean any value, since as a category it gives a program that only looks right.

    `explained` are the cells whose meaning an option gives. It takes two such columns to stop, but only one in a table
    that is known to hold `rules`.
    """
    if not rules and len(raw) > MAX_TYPED_RULES:
        return
    marks_by_position = {}
    for position in positions:
        marks = _possible_wildcards(raw.cells[position], explained, rules=rules)
        if marks:
            marks_by_position[position] = marks
    if len(marks_by_position) >= (1 if rules else 2):
        raise _wildcard_error(raw, marks_by_position, rules=rules)


def _possible_wildcards(cells: Cells, explained: Collection[str], *, rules: bool) -> set[str]:
    """The bare dashes and stars among words or bits. Beside other signs, such as `+`, they are values."""
    if not isinstance(cells, Texts):
        return set()
    values = set(map(tidy, cells.values)) - {"", *explained}
    marks = values & _USUAL_WILDCARDS
    if not marks:
        return set()
    others = values - marks
    if not others and not rules:
        return set()
    is_word_character = str.isalnum if rules else str.isalpha  # among the numbers of examples, a dash means no value
    if all(value in ("0", "1") or any(map(is_word_character, value)) for value in others):
        return marks
    return set()


def _wildcard_error(raw: RawTable, marks_by_position: dict[int, set[str]], *, rules: bool) -> DataError:
    """The error at the first of these marks, with the options that would explain them all."""
    position = min(marks_by_position)
    first_marks = marks_by_position[position]
    texts = raw.cells[position].texts()
    row = int(np.array([tidy(value) in first_marks for value in texts.values])[texts.codes].argmax())

    shown = sorted({show("-" if mark in _DASHES else mark) for marks in marks_by_position.values() for mark in marks})
    remedies = [" ".join(f"--dont-care {mark}" for mark in shown) + " if that means any value"]
    if not rules:
        remedies.append(f"--missing {show(min(first_marks))} if it means no value")
    remedies.append("or --literal if it is a value like any other")
    names = listing((raw.names[each] for each in marks_by_position), most=4)
    problem = f"this looks like a table of rules, with {' or '.join(shown)} in {names}; give {', '.join(remedies)}"
    return raw.error(row, position, problem)


def dash_notes(schema: Schema) -> Iterator[Note]:
    """For a table that is to be honoured exactly, a note on dashes that were too few to stop for."""
    names = tuple(
        column.name
        for column in schema.columns
        if _USUAL_WILDCARDS.intersection(column.categories) and "+" not in column.categories
    )
    if names:
        yield DashesReadAsValues(names)


def check_answers(raw: RawTable, position: int, known: Bools, wildcards: Collection[str], *, literal: bool) -> None:
    """Require an answer, in the column at `position`, of every rule; or a later rule would silently take its inputs.

    A wildcard in the header means that the first rule was taken for one.
    """
    marks = _USUAL_WILDCARDS.intersection(wildcards)
    if raw.headings and not literal:
        in_header = marks.intersection(map(tidy, raw.headings))
        if in_header:
            name = show(min(in_header))
            raise DataError(f"{raw.origin} has a column named {name}; if its first row is a rule, give --no-header")

    empty_rows = np.logical_and.reduce([cells.empty() for cells in raw.cells])
    unanswered = ~known & ~empty_rows
    if unanswered.any():
        raise raw.error(int(unanswered.argmax()), position, "this rule has no answer; give it one, or delete it")

    texts = raw.cells[position].texts()
    answers = list(map(tidy, texts.values))
    if literal or "+" in answers:  # beside a plus, a dash is a minus
        return
    left_open = np.isin(answers, list(marks))[texts.codes]
    if left_open.any():
        problem = "an answer cannot be left open; choose one, or give --literal if this is a label"
        raise raw.error(int(left_open.argmax()), position, problem)


def find_condition(raw: RawTable, position: int) -> ConditionCell | None:
    """The first cell of a column that asks for a range or makes a comparison, if there is one."""
    texts = raw.cells[position]
    if not isinstance(texts, Texts):
        return None
    conditions = np.array([_is_condition(tidy(value)) for value in texts.values])[texts.codes]
    if not conditions.any():
        return None
    row = int(conditions.argmax())
    text = tidy(texts.values[texts.codes[row]])
    return ConditionCell(origin=raw.origin, location=raw.locate(row), column=raw.names[position], text=text)


def _is_condition(text: str) -> bool:
    return bool(len(text) < _MAX_CONDITION_LENGTH and _CONDITION.fullmatch(text) and np.isnan(as_number(text)))


def is_remark(name: str, cells: Texts) -> bool:
    """Whether a column numbers or describes the rules. As an input, it would make each apply to its own name alone."""
    if _name_key(name) in _NUMBERING_NAMES:
        all_differ = len(cells.values) == len(cells)
        return all_differ and all(any(map(str.isdigit, value)) for value in cells.values)
    return is_remark_name(name)


def is_remark_name(name: str) -> bool:
    """Whether the name alone makes a column a remark, as `comment` and `rule no.` do."""
    return bool(_REMARK_NAME.fullmatch(_name_key(name)))


def _name_key(name: str) -> str:
    return name.casefold().replace("_", " ").rstrip(".")


def is_two_valued(column: Column) -> bool:
    """Whether the column's categories are a pair like yes and no, which leaves no other value to think of."""
    return len(column.categories) == 2 and _PAIRS.get(column.categories[0].lower()) == column.categories[1].lower()


def implied_opposite(category: str) -> str | None:
    """The other value of a pair like yes and no, in the same case."""
    opposite = _OPPOSITES.get(category.lower())
    if opposite is None:
        return None
    if category.isupper():
        return opposite.upper()
    if category.istitle():
        return opposite.title()
    return opposite
