"""Reads the columns of a rule table, in which a cell may stand for any value, and notices such tables."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from treegen.arrays import Array
from treegen.errors import listing, show
from treegen.table.interpret import Interpreter
from treegen.table.schema import Column, number_text
from treegen.table.sheet import Cells, Sheet, Texts, tidy
from treegen.table.target import as_number

_DASHES = frozenset("-\u2010\u2011\u2012\u2013\u2014\u2212")  # editors turn a lone hyphen into any of these
_WILD = _DASHES | {"*"}
_FEW_ROWS = 1_000
_PAIRS = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"), ("off", "on"))
_OPPOSITE = dict(_PAIRS) | {yes: no for no, yes in _PAIRS}
_REMARKS = frozenset(
    [
        "#",
        "id",
        "no",
        "nr",
        "rule",
        "rule #",
        "rule id",
        "rule name",
        "rule no",
        "comment",
        "description",
        "note",
        "notes",
    ]
)


def wild_cells(tokens: Iterable[str]) -> frozenset[str]:
    """The cells that `--dont-care` means."""
    named = frozenset(map(tidy, tokens))
    return named | _DASHES if named & _DASHES else named


def is_two_valued(column: Column) -> bool:
    """Whether the column's categories are a pair like yes and no, which leaves no other value to think of."""
    return len(column.categories) == 2 and _OPPOSITE.get(column.categories[0].lower()) == column.categories[1].lower()


def refuse_unread_rules(sheet: Sheet, positions: Iterable[int], explained: Collection[str], *, rules: bool) -> None:
    """Stop where `-` or `*` may mean any value, since as a category it gives a program that only looks right.

    In a table that is known to hold `rules`, one such column is enough.
    """
    found = {
        position: marks
        for position in (positions if rules or len(sheet) <= _FEW_ROWS else ())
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


def is_remark(name: str, cells: Texts, wild: Collection[str]) -> bool:
    """Whether a column numbers or describes the rules. As an input, it would make each apply to its own name alone."""
    key = name.casefold().replace("_", " ").rstrip(".")
    if key not in _REMARKS:
        return False
    return key not in ("id", "no", "nr", "rule") or (
        len(cells.values) == len(cells) and not {*map(tidy, cells.values)} & {*wild}
    )


def rule_column(
    reader: Interpreter, position: int, wild: Collection[str], known: Array, kind: str | None
) -> tuple[Column, Array]:
    """A column in which a missing value stands for any. `kind` is what the options ask for, if anything.

    A rule names exact values, so numbers are categories too, except for bits.
    """
    sheet, texts = reader.sheet, reader.sheet.cells[position].texts()
    cells = [tidy(value) for value in texts.values]
    if "" not in wild and (empty := texts.empty() & known).any():
        problem = "a rule has an empty cell; fill it in, or give --dont-care '' if that means any value"
        raise sheet.error(int(empty.argmax()), position, problem)
    values = ["" if cell in wild else value for cell, value in zip(cells, texts.values, strict=True)]
    named = [cell for cell in cells if cell and cell not in wild]
    bits = named and all(as_number(cell) in (0, 1) and cell[:2] not in ("00", "01") for cell in named)
    blanked = [*sheet.cells[:position], Texts(texts.codes, values), *sheet.cells[position + 1 :]]
    reader = replace(reader, sheet=replace(sheet, cells=blanked))
    if kind == "number" or (kind is None and bits):
        return Column(sheet.names[position], "number"), reader.ordered(position, "number")
    return _with_equivalents(*reader.categories(position), has_wild="" in values)


def _with_equivalents(column: Column, codes: Array, *, has_wild: bool) -> tuple[Column, Array]:
    """Make one category of 2 and 2.0, and add the `no` that a column of `yes` and wild cells implies."""
    meaning = {
        name: number_text(value) if "." in name and math.isfinite(value := as_number(name)) and len(name) < 16 else name
        for name in column.categories
    }
    names = set(meaning.values())
    if has_wild and len(names) == 1 and (opposite := _OPPOSITE.get((only := column.categories[0]).lower())):
        names.add(opposite.upper() if only.isupper() else opposite.title() if only.istitle() else opposite)
    code = {name: position for position, name in enumerate(sorted(names))}
    spellings = {text: meaning[name] for text, name in column.spellings.items()}
    spellings |= {text: name for text, name in meaning.items() if text != name}
    recoded = np.array([*(code[meaning[name]] for name in column.categories), -1], np.int32)[codes]
    return Column(column.name, "category", tuple(code), dict(sorted(spellings.items()))), recoded
