"""`--shortest` on examples, against brute force."""

import functools
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.support import IRIS, examples, mixed, table_of
from treegen.exact import shortest


def ways_to_part(values):
    """The values that take the first branch, in every test that the tree may use."""
    known = sorted(set(values) - {None})
    if known and isinstance(known[0], str):
        sides = [set(side) for size in range(len(known) + 1) for side in combinations(known, size)]
    else:
        sides = [set(known[:size]) for size in range(len(known) + 1)]
    return sides + [side | {None} for side in sides]


def brute_force(rows):
    """The least leaves, and then depth, for rows that end in their label."""

    @functools.cache
    def best(own):
        if len({row[-1] for row in own}) == 1:
            return 1, 0
        columns = list(zip(*own, strict=True))[:-1]
        firsts = {
            frozenset(row for row in own if row[i] in side)
            for i, values in enumerate(columns)
            for side in ways_to_part(values)
        }
        pairs = [(best(first), best(own - first)) for first in firsts if first and first != own]
        return min((a[0] + b[0], 1 + max(a[1], b[1])) for a, b in pairs)

    return best(frozenset(rows))


def consistent(columns, labels):
    label_of = dict(zip(zip(*columns, strict=True), labels, strict=True))
    return [label_of[row] for row in zip(*columns, strict=True)]


@given(examples(classes=(0, 2, 3), most_rows=16))
def test_matches_brute_force(case):
    columns, labels, classes = case
    table = table_of(columns, labels := consistent(columns, labels), classes)
    model = treegen.build(table, shortest=True)
    assert model.proof.proved
    assert (model.n_leaves, model.depth) == brute_force(zip(*columns, labels, strict=True))
    assert model.tree.output[model.apply(table)].tolist() == labels
    assert model.tree.weight[0] == len(labels)
    treegen.model.serialize.read.from_json("m", model.emit("json").encode())


@given(st.integers(0, 2**32), st.sampled_from([(2,) * 5, (3, 3, 2, 2), (4, 3, 3)]), st.sampled_from([10**9, 20_000]))
def test_matches_brute_force_on_full_tables_even_with_little_memory(seed, shape, memory):
    rows = list(product(*("abcd"[:size] for size in shape)))
    labels = (np.random.default_rng(seed).random(len(rows)) < 0.3).astype(int).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortest, "_MEMO_BYTES", memory)
        model = treegen.build(table_of(list(zip(*rows, strict=True)), labels, 2), shortest=True)
    assert model.proof.proved
    assert (model.n_leaves, model.depth) == brute_force((*row, label) for row, label in zip(rows, labels, strict=True))


def test_a_multiplexer_tests_its_address_first(run, write):
    lines = [
        ",".join(map(str, (*bits, bits[4 * bits[8] + 2 * bits[9] + bits[10]]))) for bits in product((0, 1), repeat=11)
    ]
    summary = run("build", write("\n".join([",".join("abcdefghijky"), *lines])), "--shortest").stderr
    assert "16 leaves, depth 4" in summary
    assert "proved shortest" in summary


@pytest.mark.parametrize("classes", [0, 3])
def test_effort_limits_the_search_but_not_its_exactness(classes):
    table = treegen.read(mixed(300, classes=classes))
    models = [treegen.build(table, shortest=True, effort=effort) for effort in (0, 0.02, 0.02)]
    assert models[1].n_leaves <= models[0].n_leaves == treegen.build(table).n_leaves
    assert models[1].emit("json") == models[2].emit("json")
    assert all((model.tree.output[model.apply(table)] == table.labels).all() for model in models)
    assert models[1].proof.least_leaves <= models[1].n_leaves
    assert not models[0].proof.proved
    assert classes == 0 or models[1].n_leaves < models[0].n_leaves


def test_an_unfinished_search_claims_no_proof(run):
    summary = run("build", IRIS, "--shortest", "--effort", "0").stderr
    assert "best found" in summary
    assert "proved" not in summary


def test_contradictions_are_refused_with_their_lines(run, write):
    path = write("Tariff\n\nzone,kg,price\na,1,low\n\na,2,\nb,,low\na,2,high\nb,,high\n")
    assert "line 7 gives 'low' and line 9 gives 'high'" in run("build", path, "--shortest", status=1).stderr


@pytest.mark.parametrize("option", [["-O"], ["--max-depth", "3"], ["--multiway"], ["--prune", "f1"], ["--trace"]])
def test_options_that_would_lose_examples_are_refused(run, option):
    assert "leave" in run("build", IRIS, "--shortest", *option, status=2).stderr
