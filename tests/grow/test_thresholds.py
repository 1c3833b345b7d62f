import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treegen.grow.thresholds import threshold_between, thresholds_between


@pytest.mark.parametrize(
    ("low", "high", "wanted"),
    [
        (2, 3, 2.5), (1.9, 3, 2.4), (1.8, 2, 1.9), (2.4, 2.5, 2.45), (0.1, 0.4, 0.2), (-0.4, -0.1, -0.3), (64, 80, 70),
        (-0.3, 0.5, 0), (16777216, 16777217, 16777216.5), (1, math.nextafter(1, 2), 1), (5, math.inf, 5),
    ],
)  # fmt: skip
def test_known_values(low, high, wanted):
    assert threshold_between(float(low), float(high)) == wanted


@given(st.integers(-3000, 3000), st.integers(1, 400))
def test_no_shorter_or_more_central_decimal_lies_in_the_middle_half(start, gap):
    low, high = Fraction(start, 100), Fraction(start + gap, 100)
    inside = [
        n
        for n in range(start * 10, (start + gap) * 10)
        if abs(Fraction(n, 1000) - (low + high) / 2) <= (high - low) / 4
    ]
    best = min(inside, key=lambda n: (len(str(abs(n)).strip("0")), abs(2 * n - 10 * (2 * start + gap)), n))
    assert threshold_between(float(low), float(high)) == best / 1000


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_always_separates(pair):
    assert pair[0] <= threshold_between(*pair) < pair[1]


@pytest.mark.parametrize("digits", [0, 1, 3, 9, 17])
def test_the_array_form_gives_the_same(digits):
    rng = np.random.default_rng(digits)
    values = np.unique((rng.normal(size=4000) * 10.0 ** rng.integers(-10, 12, 4000)).round(digits))
    pairs = zip(values[:-1].tolist(), values[1:].tolist(), strict=True)
    assert thresholds_between(values[:-1], values[1:]).tolist() == [threshold_between(*pair) for pair in pairs]
