import pytest

EXAMPLE = "5 11 1\n2 3 1 50 0\n4 5 1 20 0\n0 0 0 0 1\n0 0 0 0 1\n0 0 0 0 0\n10 1\n" + "10 0\n" * 5 + "60 1\n" * 5
STUMP = "3 2 1\n2 3 1 {} 0\n0 0 0 0 1\n0 0 0 0 0\n{} 1\n{} 0\n"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (EXAMPLE, "0.909091"),
        (EXAMPLE.replace("\n", "\r\n\t"), "0.909091"),
        ("1 1 1  0 0 0 0 0  5 1", "0.000000"),
        ("1 1 1  0 0 0 0 1  5 0", "0.000000"),
        ("1 0 0  0 0 0 0 1", "0.000000"),
        ("3 0 7  2 3 5 0 0  0 0 0 0 1  0 0 0 0 1", "0.000000"),
        (STUMP.format(-4, -4, -3), "1.000000"),
        (STUMP.format(2**60, 2**60, 2**60 + 1), "1.000000"),
    ],
)
def test_answers(run, text, answer):
    assert run("best-f1", "-", stdin=text).stdout == answer + "\n"


def test_a_chain_ten_thousand_deep(run):
    depth = 10_000
    nodes = "".join(f"{2 * i + 2} {2 * i + 3} 1 {i} 0\n0 0 0 0 {i % 2}\n" for i in range(depth)) + "0 0 0 0 0\n"
    rows = "".join(f"{i} {i % 2}\n" for i in range(depth))
    assert run("best-f1", "-", stdin=f"{2 * depth + 1} {depth} 1\n{nodes}{rows}").stdout == "1.000000\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4 5 1 20", "1 5 1 20", "line 3, column 1: node 1 is reached twice"),
        ("4 5 1 20", "4 9 1 20", "line 3, column 1: node 2 has the child '9'"),
        ("4 5 1 20", "4 0 1 20", "line 3, column 1: node 2 has the child '0'"),
        ("4 5 1 20", "0 0 1 20", "node 4 cannot be reached"),
        ("4 5 1 20", "4 5 2 20", "line 3, column 5: a feature must be from 1 to 1"),
        ("50 0", "50 2", "line 2, column 10: an output must be 0 or 1"),
        ("10 1", "10 -1", "line 7, column 4: a label must be 0 or 1"),
        ("50", "5.5", "line 2, column 7: '5.5' is not a 64-bit integer"),
        ("50", "9" * 30, "is not a 64-bit integer"),
        ("5 11 1", "5 12 1", "too short"),
        ("5 11 1", "5 10 1", "too long"),
        ("5 11 1", "999999999999 11 1", "too short"),
        (EXAMPLE, "", "too short"),
    ],
)
def test_faults(run, old, new, message):
    assert message in run("best-f1", "-", stdin=EXAMPLE.replace(old, new), status=1).stderr
