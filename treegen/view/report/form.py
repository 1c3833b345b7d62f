"""What the report's form needs to read a field as `predict` reads the cell of a file."""

import re
from typing import Any

from treegen.data.text import BREAK_HINTS, MISSING_WORDS, SHEET_ERRORS, VARIANT_FORMS
from treegen.io.infer import dates, numbers, times
from treegen.io.infer.percent import SUSPICIOUS_RATIO, typical_size
from treegen.model.describe import printable
from treegen.model.ensemble import Predictor


def form_data(predictor: Predictor, columns: list[int]) -> dict[str, Any]:
    """A field for each input of these columns, the model's settings for reading, and the reader's own patterns."""
    schema = predictor.schema
    return {
        "fields": [_field(predictor, position) for position in schema.inputs_of(columns)],
        "decimal": schema.decimal,
        "dateOrder": schema.dates,
        "shortYearFirst": schema.short_year_first,
        "caseSensitive": schema.case_sensitive,
        "missing": [*schema.missing, *sorted(SHEET_ERRORS)],
        "missingNumbers": sorted(MISSING_WORDS),
        "suspiciousRatio": SUSPICIOUS_RATIO,
        "variantForms": VARIANT_FORMS.pattern,
        "breakHints": BREAK_HINTS.pattern,
        "number": _for_javascript(numbers.FORMATTED.pattern),
        "digits": [_for_javascript(pattern.pattern) for pattern in numbers.GROUPED.values()],
        "dates": list(map(_for_javascript, dates.FORMS)),
        "months": dates.MONTH_NUMBERS,
        "times": list(map(_for_javascript, times.FORMS)),
        "unitSeconds": times.UNIT_SECONDS,
    }


def _field(predictor: Predictor, position: int) -> dict[str, Any]:
    """One input, with the keys that fields.js reads."""
    column = predictor.schema.columns[position]
    listed = set(column.categories)
    return {
        "key": column.name,
        "label": printable(column.name),
        "kind": column.input_kind,
        "percent": column.percent,
        "times": column.times,
        "missingNumbers": column.missing_numbers,
        "sentinels": column.sentinels,
        "typical": typical_size(predictor.numbers_of(position)),
        "choices": [[category, printable(category)] for category in column.categories],
        "spellings": [[text, code] for text, code in column.codes.items() if text not in listed],
    }


def _for_javascript(pattern: str) -> str:
    """A whole match, with JavaScript's syntax for named groups."""
    return "^(?:" + re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", pattern).replace("(?P<", "(?<") + ")$"
