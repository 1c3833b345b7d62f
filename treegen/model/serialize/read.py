"""Reads a saved model, and checks all of it in linear time. Nothing in the file is ever executed."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from treegen._util.arrays import Floats
from treegen._util.errors import ModelError, show
from treegen._util.memory import uncollected
from treegen.data.column import COLUMN_TYPES, NAN_CATEGORY, CodeColumn, Column, DerivedColumn, LevelColumn
from treegen.data.costs import LARGEST_COST
from treegen.data.formula_parser import FormulaError, parse_formula
from treegen.data.schema import MAX_CLASSES, Schema
from treegen.data.task import Classification, Regression, plain_costs
from treegen.data.text import Label, label_text
from treegen.model.ensemble import Predictor
from treegen.model.model_data import ModelData
from treegen.model.serialize.checks import Damage, are_counts, are_labels, finite, get, need, text
from treegen.model.serialize.read_ensemble import read_ensemble
from treegen.model.serialize.read_nodes import read_nodes
from treegen.model.serialize.read_record import read_record
from treegen.model.serialize.write import ENSEMBLE_FORMAT, FORMAT_VERSIONS
from treegen.model.shape import ShapeError

_HOW_TO_MAKE = "make one with: treegen build DATA -o model.json, or treegen import FILE -o model.json"


@uncollected()
def from_json(origin: str, content: bytes) -> ModelData:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        place = f"{origin}, line {error.lineno}, column {error.colno}"
        raise ModelError(f"{place}: this is not a saved model ({error.msg}); {_HOW_TO_MAKE}") from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or "format_version" not in document:
        raise ModelError(f"{origin} is not a saved model; {_HOW_TO_MAKE}")
    version = document["format_version"]
    if type(version) is not int or version not in FORMAT_VERSIONS:
        raise ModelError(
            f"{origin} has format_version {show(version)}, which this release cannot read; upgrade treegen"
        )
    try:
        return _model_data(document)
    except (Damage, ShapeError) as damage:
        raise ModelError(f"{origin} is damaged: {damage}; restore it or build it again") from None


def _model_data(document: dict[str, Any]) -> ModelData:
    target = get(document, "target", dict, "the model")
    schema = _schema(document, target)
    has_positive = "positive" in target
    need(not has_positive or target["positive"] in schema.classes, "the positive label is not one of the classes")
    weights = get(target, "class_weights", list, "the target", None)
    need(
        weights is None or are_counts(weights, len(schema.classes)),
        '"class_weights" must have a number for each class',
    )
    predictor: Predictor
    if document["format_version"] >= ENSEMBLE_FORMAT and "nodes" not in document:
        predictor = read_ensemble(schema, document)
    else:
        is_imported = any(column.missing_range or isinstance(column, CodeColumn) for column in schema.columns)
        need(not is_imported, 'only an ensemble may have a "missing_range", or a column of the kind "code"')
        predictor = read_nodes(schema, get(document, "nodes", list, "the model"))
    return ModelData(
        predictor=predictor,
        name=get(document, "name", str, "the model"),
        positive=schema.classes.index(target["positive"]) if has_positive else None,
        class_weights=weights and tuple(map(float, weights)),
        record=read_record(get(document, "record", dict, "the model", {}), schema),
    )


def _schema(document: dict[str, Any], target: dict[str, Any]) -> Schema:
    reading = get(document, "reading", dict, "the model", {})
    entries = get(document, "columns", list, "the model")
    columns = _columns(entries)
    need(columns and len({column.name for column in columns}) == len(columns), "the columns must have distinct names")
    classes = _classes(target)
    has_directions = any(column.direction for column in columns)
    need(len(classes) in (0, 2) or not has_directions, 'a "direction" is for two classes or a number')
    schema = Schema(
        columns=columns,
        target=get(target, "name", str, "the target"),
        classes=classes,
        weight=get(reading, "weight", str, '"reading"', None),
        case_sensitive=get(reading, "case_sensitive", bool, '"reading"', False),
        missing=tuple(text(word, '"missing"') for word in get(reading, "missing", list, '"reading"', [])),
        decimal=get(reading, "decimal", str, '"reading"', None),
        dates=get(reading, "dates", str, '"reading"', None),
        short_year_first=get(reading, "short_year_first", bool, '"reading"', False),
        target_times=_times(target, "the target"),
        target_scale=None if classes else _scale(target, "the target"),
        target_percent=None if classes else _percent(target, "the target"),
        target_missing_numbers=_missing_numbers(target, "the target"),
        target_is_unnamed=get(target, "unnamed", bool, "the target", False),
        spaces_are_underscores=get(reading, "spaces_are_underscores", bool, '"reading"', False),
        arrays_hold_codes=get(reading, "arrays_hold_codes", bool, '"reading"', False),
        costs=_costs(target, classes),
    )
    known_ways = schema.decimal in (None, "point", "comma") and schema.dates in (None, "dmy", "mdy", "ymd")
    need(known_ways, '"reading" has an unknown decimal mark or date order')
    return schema


def _classes(target: dict[str, Any]) -> tuple[Label, ...]:
    task = get(target, "task", str, "the target")
    classes = get(target, "classes", list, "the target", [])
    need(
        task == (Classification.name if classes else Regression.name),
        'the task must be "classify", with classes, or "regress", without',
    )
    need(are_labels(classes), "a class is empty")
    distinct = len(set(classes)) == len(set(map(label_text, classes))) == len(classes) <= MAX_CLASSES
    need(distinct, f"the classes must be distinct, and at most {MAX_CLASSES:,}")
    return tuple(classes)


def _costs(target: dict[str, Any], classes: tuple[Label, ...]) -> Floats | None:
    entries = get(target, "costs", list, "the target", None)
    if entries is None:
        return None
    positions = {label: position for position, label in enumerate(classes)}
    costs = plain_costs(len(classes))
    for entry in entries:
        fits = type(entry) is list and len(entry) == 3 and are_labels(entry[:2]) and are_counts(entry[2:], 1)
        fits = fits and entry[0] != entry[1] and entry[0] in positions and entry[1] in positions
        need(fits and entry[2] <= LARGEST_COST, 'each of the "costs" must be two different classes and a number')
        costs[positions[entry[0]], positions[entry[1]]] = entry[2]
    need(classes and costs.any(axis=1).all(), 'under the "costs", some mistake on each class must cost something')
    return costs


def _columns(entries: list[Any]) -> tuple[Column, ...]:
    columns: list[Column] = []
    earlier: dict[str, tuple[int, Column]] = {}
    for position, entry in enumerate(entries):
        where = f"column {position + 1}"
        if get(entry, "kind", str, where) == DerivedColumn.kind:
            column: Column = _derived_column(entry, where, earlier)
        else:
            need(not (columns and isinstance(columns[-1], DerivedColumn)), f"{where} is an input after a formula")
            column = _input_column(entry, where)
        if direction := get(entry, "direction", int, where, 0):
            need(
                abs(direction) == 1 and column.is_ordered, f'"direction" of {where} must be 1 or -1, and needs an order'
            )
            column = replace(column, direction=direction)
        columns.append(column)
        earlier[column.name] = position, column
    return tuple(columns)


def _derived_column(entry: Any, where: str, earlier: Mapping[str, tuple[int, Column]]) -> DerivedColumn:
    def find(name: str) -> tuple[int, Column]:
        need(name in earlier, f"the formula of {where} names {show(name)}, which is no earlier column")
        need(not earlier[name][1].missing_range, f'the formula of {where} names a column with a "missing_range"')
        return earlier[name]

    try:
        formula = parse_formula(get(entry, "formula", str, where), find)
    except FormulaError as error:
        raise Damage(f"the formula of {where} is wrong ({error})") from None
    return DerivedColumn(get(entry, "name", str, where), scale=_scale(entry, where), formula=formula)


def _input_column(entry: Any, where: str) -> Column:
    name = get(entry, "name", str, where)
    kind = get(entry, "kind", str, where)
    need(kind in COLUMN_TYPES, f"{where} has the unknown kind {show(kind)}")
    if COLUMN_TYPES[kind].is_ordered and kind != LevelColumn.kind:
        bits = get(entry, "bits", int, where, None)
        need(bits in (None, 16, 32), f'"bits" of {where} must be 16 or 32')
        return COLUMN_TYPES[kind](
            name,
            scale=_scale(entry, where),
            bits=bits,
            percent=_percent(entry, where),
            times=_times(entry, where),
            missing_numbers=_missing_numbers(entry, where),
            missing_range=_missing_range(entry, where),
        )
    categories = tuple(text(category, where) for category in get(entry, "categories", list, where))
    known = set(categories)
    spellings = get(entry, "spellings", dict, where, {})
    need(
        len(known) == len(categories) and "" not in known,
        f"the categories of {where} must be distinct and not empty",
    )
    if kind == CodeColumn.kind:
        return _code_column(CodeColumn(name, categories, float32=get(entry, "float32", bool, where, False)), where)
    for spelling, category in spellings.items():
        fits = text(spelling, where) and spelling not in known and text(category, where) in known
        need(fits, f"the spelling {show(spelling)} of {where} must lead to another text that is a category")
    return COLUMN_TYPES[kind](name, categories, spellings, missing_numbers=_missing_numbers(entry, where))


def _code_column(column: CodeColumn, where: str) -> CodeColumn:
    numbers = column.categories[:-1] if column.categories[-1:] == (NAN_CATEGORY,) else column.categories
    are_numbers = all(re.fullmatch("0|[1-9][0-9]{0,9}", each) and int(each) < column.end for each in numbers)
    is_rising = are_numbers and sorted(numbers, key=int) == list(numbers)
    need(is_rising, f"the categories of {where} must be rising whole numbers, and perhaps NaN after them")
    return column


def _scale(entry: Any, where: str) -> int | None:
    scale: int | None = get(entry, "scale", int, where, None)
    need(scale is None or 1 <= scale <= 10**9, f'"scale" of {where} must be from 1 to 1000000000')
    return scale


def _percent(entry: Any, where: str) -> str | None:
    percent: str | None = get(entry, "percent", str, where, None)
    need(percent in (None, "as-written", "fraction"), f'"percent" of {where} must be "as-written" or "fraction"')
    return percent


def _times(entry: Any, where: str) -> str | None:
    times: str | None = get(entry, "times", str, where, None)
    need(times in (None, "h:m", "m:s"), f'"times" of {where} must be "h:m" or "m:s"')
    return times


def _missing_numbers(entry: Any, where: str) -> tuple[float, ...]:
    numbers = get(entry, "missing_numbers", list, where, [])
    are_finite = all(type(number) in (int, float) and abs(number) <= sys.float_info.max for number in numbers)
    need(are_finite, f'"missing_numbers" of {where} must be finite numbers')
    return tuple(map(float, numbers))


def _missing_range(entry: Any, where: str) -> tuple[float, float] | None:
    ends = get(entry, "missing_range", list, where, None)
    if ends is None:
        return None
    numbers = _missing_numbers(entry, where)
    fits = len(ends) == 2 and all(map(finite, ends)) and len(numbers) == 1 and ends[0] <= numbers[0] <= ends[1]
    need(fits, f'"missing_range" of {where} must be two numbers, with its one missing number between them')
    return float(ends[0]), float(ends[1])
