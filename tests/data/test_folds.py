from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support import table_of
from treegen.data.contradictions import contradicting_rows
from treegen.data.folds import FoldSplitter


def labelled(labels, groups=None):
    return replace(table_of([[0.0] * len(labels)], labels, 3), groups=None if groups is None else np.array(groups))


def test_the_quarter_is_stratified_and_follows_the_seed():
    table = labelled([0] * 80 + [1] * 8 + [2] * 2)
    held = FoldSplitter(False, 0).quarter(table)
    assert np.bincount(table.labels[held]).tolist() == [20, 2, 1]
    assert (held == FoldSplitter(False, 0).quarter(table)).all()
    assert (held != FoldSplitter(False, 1).quarter(table)).any()


def test_folds_are_stratified():
    table = labelled([0, 0, 0, 1] * 10)
    folds = FoldSplitter(False, 0).folds(table, 5)
    assert all(np.bincount(table.labels[folds == fold]).tolist() == [6, 2] for fold in range(5))


def test_blocks_are_contiguous():
    assert FoldSplitter(True, 0).folds(labelled([0] * 9), 3).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert FoldSplitter(True, 0).quarter(labelled([0] * 8)).tolist() == [False] * 6 + [True] * 2


@pytest.mark.parametrize("blocks", [False, True])
@given(rows=st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 8)), min_size=2), count=st.integers(2, 5))
def test_groups_stay_whole_and_no_fold_is_empty(blocks, rows, count):
    labels, groups = zip(*rows, strict=True)
    assume(len(set(groups)) >= count)
    folds = FoldSplitter(blocks, 0).folds(labelled(labels, groups), count).tolist()
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(count))


@given(st.lists(st.lists(st.sampled_from([0.0, -0.0, 1.0, None]), min_size=5, max_size=5), min_size=1))
def test_contradicting_rows(rows):
    labels, inputs = [int(not row[0]) for row in rows], [row[1:] for row in rows]
    table = table_of(list(zip(*inputs, strict=True)), labels, 2)
    wanted = [
        i for i in range(len(rows)) if any(inputs[i] == inputs[j] and labels[i] != labels[j] for j in range(len(rows)))
    ]
    assert contradicting_rows(table).tolist() == wanted
