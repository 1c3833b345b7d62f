"""Columns by which a tree would memorise rows, and columns that only look like them."""

import numpy as np
import pytest

import treegen
from tests.codegen.programs import csv_text

ROWS = 300
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=ROWS).round(2)
LABELS = RNG.choice(["a", "b"], ROWS)
WORDS = np.array([first + last for first in ("Al", "Bo", "Ca", "Di", "Ek", "Fa") for last in "bdglmnrstv"])
RISING = np.cumsum(RNG.integers(1, 40, ROWS))
TICKS = 1200 + np.cumsum(RNG.integers(19, 23, ROWS))


def some(count):
    return np.random.default_rng(count).integers(count, size=ROWS)


def is_used(write, name, values, labels=LABELS):
    text = csv_text({name or "first": values, "x": NOISE, "y": labels})
    if name is None:
        text = text.partition("\n")[2]
    return (
        treegen.read(write(text.replace("first,", ",", 1) if name == "" else text))
        .read_report.source_columns[0]
        .is_input
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Surname", WORDS[some(60)]),
        ("last_name", WORDS[some(20)]),
        ("Name", WORDS[some(60)]),
        ("contact", [f"{word}@example.org" for word in WORDS[some(40)]]),
        ("customer_id", 5000 + some(30)),
        ("PatientID", [f"P{number}" for number in some(25)]),
        ("shop_id", some(90)),
        ("account_no", 700_000 + RISING),
        ("Kundennummer", RISING),
        ("编号", np.arange(1, ROWS + 1)),
        ("αριθμός", np.arange(1, ROWS + 1)),
        ("millis", TICKS),
        ("millis", np.tile(TICKS[:100], 3)),
        ("time_ms", TICKS),
        ("when", 1_700_000_000 + RISING),
        ("time", [f"10:{second // 60:02}:{second % 60:02}" for second in range(ROWS)]),
        ("", np.tile(np.arange(100), 3)),
        (None, np.arange(1, ROWS + 1)),
        (None, 1_000_000 + RISING),
        (None, RNG.integers(10**6, 10**8, ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_left_out(write, name, values):
    assert not is_used(write, name, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("town", WORDS[some(60)]),
        ("product_name", WORDS[some(40)]),
        ("shop_id", some(12)),
        ("humid", RISING),
        ("paid", RISING),
        ("no_of_orders", RISING),
        ("atomic_number", np.arange(1, ROWS + 1)),
        ("NO", some(80)),
        ("NO", RNG.permutation(RISING)),
        (None, np.arange(1750, 1750 + ROWS)),
        ("depth", RISING),
        ("response_time", TICKS),
        ("time", np.sort(RNG.exponential(size=ROWS))),
        ("duration", [f"0:{second // 60:02}:{second % 60:02}" for second in range(ROWS)]),
        ("ms", RNG.permutation(TICKS)),
        ("年齢", np.arange(20, 20 + ROWS)),
        (None, np.arange(20, 20 + ROWS)),
        (None, RISING),
        (None, 100 * RNG.integers(10**4, 10**6, ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kept(write, name, values):
    assert is_used(write, name, values)


def test_large_unnamed_numbers_stay_if_they_tell_the_target(write):
    prices = RNG.integers(10**6, 10**8, ROWS)
    assert is_used(write, None, prices, np.where(prices * (1 + NOISE / 3) > 5e7, "a", "b"))


def test_an_id_that_repeats_suggests_group_and_can_be_kept(notes):
    data = {"customer_id": some(30), "x": NOISE, "y": LABELS}
    treegen.read(data)
    assert "--group 'customer_id'" in notes()
    assert len(treegen.read(data, keep="customer_id").values) == 2


def test_only_a_clock_that_never_restarts_puts_the_rows_in_time_order():
    assert treegen.read({"millis": TICKS, "x": NOISE, "y": LABELS}).read_report.in_time_order
    assert not treegen.read({"millis": np.tile(TICKS[:100], 3), "x": NOISE, "y": LABELS}).read_report.in_time_order
