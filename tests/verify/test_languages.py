"""Every language, under its real toolchain, gives the model's answers."""

import numpy as np
import pytest

import treegen
from tests.codegen.cases import CASES, NAMES, TEXTS
from tests.support import GOLF_ZH, PENGUINS

LARGE = {"deep", "many categories", "wide switch"}


def usable(data, target):
    """Spark cannot name a column with `${` in it."""
    if "spark" not in target or not isinstance(data, dict):
        return data
    return {name: cells for name, cells in data.items() if "${" not in name}


@pytest.mark.parametrize("case", CASES)
def test_case(verify, target, case):
    data, options = CASES[case]
    model = treegen.build(usable(data, target), **options)
    verdict = verify(model, proba=0 < len(model.classes) < 10 and case not in LARGE)
    assert verdict, str(verdict)
    assert verdict.leaves_covered >= (0.8 if case == "formulas" else 1) * model.n_leaves


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_with_awkward_names(verify, target, seed):
    rng = np.random.default_rng(seed)
    scales = 10.0 ** rng.integers(-12, 12, 200)
    pools = [np.array([*TEXTS[:-1], None]), np.append(rng.normal(size=200) * scales, [np.nan] * 20), np.arange(5.0)]
    data = {str(name): rng.choice(pools[rng.integers(3)], 120) for name in rng.choice(NAMES, 6, replace=False)}
    data["y"] = rng.choice(TEXTS[:-1], 120) if seed else rng.normal(size=120) * scales[:120]
    recipe = {"multiway": True} if seed == 1 else {"criterion": "random", "seed": seed}
    model = treegen.build(usable(data, target), **recipe)
    verdict = verify(model, data, name=["string", "2 fast", "天气"][seed])
    assert verdict, str(verdict)


def test_real_rows(verify):
    for path in (PENGUINS, GOLF_ZH):
        verdict = verify(treegen.build(path, min_leaf=2), path, proba=True)
        assert verdict, str(verdict)


def test_25_000_leaves(verify, target):
    """A full tree nests deepest in SQL, and distinct numbers fill Java's table of constants."""
    repeated = target in ("gcc", "clang", "c++") or "table" in target  # another target has this code, and is quicker
    leaves = 2_000 if repeated or target == "spark" else 25_000
    verdict = verify(treegen.build({"x": np.arange(leaves) / 7, "y": np.arange(leaves) / 3}))
    assert verdict, str(verdict)
    assert verdict.leaves_covered == leaves
