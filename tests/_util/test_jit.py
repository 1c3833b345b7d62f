"""Kernels give the same results compiled and uncompiled."""

import functools

import numba
import pytest

import treegen
from tests.support import mixed
from treegen._util import jit


def routing(classes):
    model = treegen.build(mixed(300, classes=classes), multiway=bool(classes))
    return model.apply(mixed(500, seed=1, classes=classes)).tolist()


def pruning(classes):
    model = treegen.build(mixed(300, classes=classes))
    metrics = ["f1", "accuracy"] if classes else ["accuracy"]
    return [model.prune(mixed(200, seed=1, classes=classes), metric).emit("json") for metric in metrics]


def search(classes):
    data = mixed(25, classes=classes)
    return treegen.build(data, optimize=True, only=["smooth", "gappy", "few"], max_depth=3).emit("json")


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("work", [routing, pruning, search])
def test_compiled_and_uncompiled_kernels_agree(monkeypatch, work, classes):
    results = []
    for patience in (float("inf"), -1):
        monkeypatch.setattr(jit, "PATIENCE", patience)
        results.append(work(classes))
    assert results[0] == results[1]


def test_kernels_run_on_a_numba_without_the_private_parts_of_its_cache(monkeypatch, compiled):
    njit = numba.njit
    monkeypatch.setattr(numba, "njit", lambda function, **options: functools.partial(njit(function)))
    monkeypatch.setattr(jit, "_fingerprint", lambda function: "test")

    @jit.kernel
    def double(x):
        return 2 * x

    run = jit.pick(double)
    assert (run(21), hasattr(run, "_cache"), bool(run.func.signatures)) == (42, False, True)
