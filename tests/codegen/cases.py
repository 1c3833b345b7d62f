"""Tables that have broken other exporters."""

import numpy as np

from tests.codegen.programs import csv_text
from tests.support import mixed
from treegen.io.file import File

TEXTS = [
    '"',
    "\\",
    "*/",
    "/*",
    "??!",
    "??/",
    "\\u0041",
    "${x}",
    "a\nb",
    "天气",
    "é",
    "'",
    "%s",
    "\u202e",
    '"""',
    "{{ x }}",
    "# type: x",
    "+",
    "-",
    "unknown",
    "</script>",
    "`",
    "--",
    "\U0001f600",
    "a\u2028b",
    "\\.",
    "x" * 5000,
]
NAMES = [
    "a b",
    "a_b",
    "class",
    "2x",
    "predict",
    "NULL",
    "天气",
    "errno",
    "input",
    "t",
    "in",
    "int",
    "main",
    *TEXTS[:-1],
]


def as_file(columns):
    """Only in a file are spellings merged."""
    return File("data.csv", "model", csv_text(columns).encode(), None)


def awkward():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(TEXTS, 150) if i % 2 else rng.normal(size=150) for i, name in enumerate(NAMES)}
    return columns | {'*/ """\\': rng.choice(TEXTS, 150)}


def categories(count):
    return {"c": [f"k{i}" for i in range(count)], "y": np.random.default_rng(0).integers(2, size=count)}


def joined():
    """Long conditions of every kind: `and`, `or`, both, `!=`, and categories with several spellings."""
    rng = np.random.default_rng(0)
    bits, words = rng.integers(2, size=(9, 3000)), rng.choice(["True", "false", "third"], (3, 3000))
    data = {f"a_sensor_with_a_long_name_{i}": column for i, column in enumerate([*bits, *words])}
    words[0, :99] = np.char.upper(words[0, :99])
    first, second, third = np.char.lower(words) == "true"
    return data | {"y": np.where(bits[0], bits[1:8].all(axis=0) | first & ~second, 2 + (bits[8] & (third | ~first)))}


def with_missing_numbers():
    """-200 is below every threshold, 99 above, and 0 between them. Missing values have answers of their own."""
    rng = np.random.default_rng(0)
    a = rng.choice([-200, -5, 1, 4, 9], 200)
    b = rng.choice([-200, -3, 0, 2, 6, 99], 200)
    c = rng.choice(["u", "v", "-200"], 200)
    return {"a": a, "b": b, "c": c, "y": (np.where(a == -200, 9, a) + np.where(b % 3 == 0, 6, b) + (c == "u")) % 3}


def for_formulas(rows=400):
    """Operands of every kind, with missing values, zeros and a number that means missing."""
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=rows).round(2) * 5 for name in ("a", "b", "gappy */")}
    data["gappy */"][::7] = np.nan
    data["n"] = rng.choice([0, 1, 2, 7, -99], rows)
    data["start"] = np.datetime64("2024-01-01") + rng.integers(300, size=rows)
    data["end"] = data["start"] + rng.integers(40, size=rows)
    data["at"] = [f"{hour}:{minute:02}:00" for hour, minute in rng.integers(24, size=(rows, 2))]
    return data | {"kind": rng.choice(["p", "q"], rows), "y": rng.integers(3, size=rows)}


FORMULAS = {
    "fused": "a * b - 0.1 * a + -(b / 3)",
    "ratio": "'gappy */' / (n - 1) - -2",
    "days": "max(end, start) - start",
    "Days!": "abs(min(ratio, a, 1 / 3) * (2 * 0.35)) / days",
    "hours": "at / 3600 + n / n",
}

CASES = {
    "formulas": (
        for_formulas(),
        {"derive": FORMULAS, "missing": "n=-99", "only": [*FORMULAS, "kind"], "max_leaves": 40},
    ),
    "scaled operands": (
        for_formulas(),
        {"derive": "f = min(a, 'gappy */') - b", "scale": {"a": 2, "gappy */": 6}, "only": "f", "max_leaves": 20},
    ),
    "joined": (as_file(joined()), {"shortest": True, "effort": 0.02}),
    "mixed": (mixed(400), {}),
    "multiway": (mixed(400), {"multiway": True}),
    "regression": (mixed(300, classes=0), {}),
    "awkward": (awkward(), {"criterion": "random"}),
    "alike names": (
        {name: [0, i % 2] for i, name in enumerate(["type", "Type", "type_02", "type_2", "TYPE", "y"])},
        {},
    ),
    "padded": ({"c": ["a", "a ", " a", None], "y": list("abcd")}, {}),
    "one class": ({"x": [1, 2], "c": ["a", "b"], "y": ["only"] * 2}, {}),
    "missing left": ({"x": [1, None, 5, 6, 7], "y": list("aabbb")}, {}),
    "missing right": ({"x": [1, 2, 3, None, 7], "y": list("aaabb")}, {}),
    "only missingness": ({"x": [1, 2, None, 1], "c": ["u", "v", "u", None], "y": list("aabc")}, {}),
    "precision": (
        {
            "x": [-np.inf, -1.7976931348623157e308, 1.8, 2.0, 16777216, 16777217, np.inf],
            "y": [3, 7, 42] * 2 + [3],
        },
        {},
    ),
    "spellings": (as_file({"c": ["Rain", "rain", "RAIN", "cafe\u0301", "café", "s\r\nun"], "y": list("aaabbc")}), {}),
    "dates": (
        {"when": ["1969-12-31", "2024-03-01 12:30", None, "2000-02-29", "2024-03-01 12:31"], "y": list("abcde")},
        {},
    ),
    "times": (
        as_file({"at": ["8:15", "4:41 PM", "", "23:59:59.5"], "lap": ["1:02.5", "0:59", "1:03", ""], "y": "abcd"}),
        {"criterion": "random", "seed": 1},
    ),
    "levels": (mixed(300), {"order": {"few": ["red", "green", "never", "blue", "grey", "pink"], "steps": range(6)}}),
    "missing numbers": (with_missing_numbers(), {"missing": [-200, "b=0", "b=99"]}),
    "codes as labels": (
        as_file({"x": range(6), "y": ["1", "01", "001", "1.1", "1.10", "9007199254740993"]}),
        {"task": "classify"},
    ),
    "labels": ({"x": range(4), "b": [True, False] * 2, "y": ["+", "-", 2.5, True]}, {"criterion": "random"}),
    "deep": ({"x": np.arange(1000), "y": np.arange(1000) % 2}, {}),
    "many categories": (categories(10_000), {}),
    "wide switch": (categories(1500), {"multiway": True}),
    "column 300": ({f"x{i}": [0, int(i == 300)] for i in range(301)} | {"y": [0, 1]}, {}),
}
