"""Tables and trees for tests."""

import math
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from treegen.data.column import CategoryColumn, NumberColumn
from treegen.data.schema import Schema
from treegen.data.table import Table

ROOT = Path(__file__).parent.parent
GOLF, GOLF_ZH, IRIS, PENGUINS = (ROOT / "datasets" / f"{name}.csv" for name in ("golf", "golf_zh", "iris", "penguins"))


def table_of(columns, labels, classes, weights=None):
    """A column is a list of numbers or of texts, with None for missing. `classes` is 0 for regression."""
    schema, values = [], []
    for position, cells in enumerate(columns):
        names = tuple(sorted({cell for cell in cells if isinstance(cell, str)}))
        schema.append((CategoryColumn if names else NumberColumn)(f"x{position}", names))
        code = {name: i for i, name in enumerate(names)}
        values.append(np.array([code.get(cell, -1) for cell in cells]) if names else np.array(cells, float))
    return Table(
        Schema(tuple(schema), "y", tuple(f"c{i}" for i in range(classes))),
        tuple(values),
        np.array(labels, np.int64 if classes else float),
        None if weights is None else np.array(weights, float),
    )


@st.composite
def examples(draw, classes=(1, 2, 3, 4), most_rows=24):
    """Columns, labels and the number of classes, with few enough values for many ties."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, count = int(rng.integers(1, most_rows + 1)), draw(st.sampled_from(classes))
    columns = []
    for _ in range(rng.integers(1, 4)):
        pool = list("abcdefg") if rng.random() < 0.5 else [-2.5, 0.0, 0.1, 1.0, 3.0, 7.0, 1e3]
        pool = pool[: rng.integers(1, 8)] + [None] * int(rng.integers(0, 2))
        columns.append([pool[i] for i in rng.integers(len(pool), size=rows)])
    return columns, rng.integers(count or 5, size=rows).tolist(), count


def nested(tree, node=0):
    """A tree in the oracle's form: an output, or (output, column, test, missing branch, children)."""
    output, children = tree.output[node].item(), tree.children[node]
    output = round(output, 9)
    if not children:
        return output
    column, test = int(tree.column[node]), float(tree.threshold[node])
    if math.isnan(test):
        names = tree.schema.columns[column].categories
        test = tuple(tuple(names[code] for code in tree.members.get(child, ())) for child in children)
    missing = [bool(tree.fallback[child]) for child in children].index(True)
    return output, column, test, missing, [nested(tree, child) for child in children]


def mixed(rows, seed=0, classes=3):
    """Columns of every kind that growth treats differently, and a noisy target `y`."""
    rng = np.random.default_rng(seed)
    data = {
        "smooth": rng.normal(size=rows),
        "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows).round(2)),
        "steps": rng.integers(6, size=rows).astype(float),
        "few": rng.choice(np.array(["red", "green", "blue", "grey", "pink", None]), rows),
        "many": np.array([f"k{code}" for code in rng.integers(90, size=rows)], object),
    }
    score = data["smooth"] + np.nan_to_num(data["gappy"], nan=1) + (data["few"] == "red") + rng.normal(size=rows)
    data["y"] = np.digitize(score, np.linspace(-1.5, 2, classes + 1)[1:-1]) if classes else score
    return data


MARKUP = [
    "</script><img src=x>",
    "<!--<script>",
    '"]; a -> b [x="',
    "&amp; #35; \\N",
    "**a** `b` _c_",
    "$$x^$$",
    "%%{init}%%",
    "天气 'x'",
]


def marked_up():
    """Names, categories and labels that mean something to HTML, Graphviz, Mermaid or matplotlib."""
    rng = np.random.default_rng(0)
    columns = {MARKUP[i]: rng.choice(MARKUP, 40) if i % 2 else rng.normal(size=40) for i in range(1, 6)}
    return columns | {MARKUP[0]: columns[MARKUP[1]]}
