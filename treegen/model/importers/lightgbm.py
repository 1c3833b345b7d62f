"""LightGBM's text format. The rules for a test are those of `NumericalDecision` and `CategoricalDecision` in tree.h."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Bools, Floats, Ints
from treegen._util.errors import ModelError, show
from treegen.data.column import Column, NumberColumn
from treegen.model.importers.assemble import (
    ImportOptions,
    SourceModel,
    SourceTree,
    Unsupported,
    check_column_count,
    require,
)
from treegen.model.importers.lightgbm_categories import category_columns
from treegen.model.link import Link, LinkName

#: LightGBM takes any number within this of zero for zero. It is 1e-35 as a 32-bit float.
_ZERO = float(np.float32(1e-35))

# The fields of a test's `decision_type`.
_IS_CATEGORICAL = 1
_DEFAULT_IS_LEFT = 2
_MISSING_TYPE = 12
_ZERO_IS_MISSING = 4
_NAN_IS_MISSING = 8

_PLAIN_OBJECTIVES = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank", "rank_xendcg")
_LINKS: dict[str, LinkName] = {
    **dict.fromkeys(_PLAIN_OBJECTIVES, "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "cross_entropy", "multiclassova"), "logistic"),
    "multiclass": "softmax",
}

#: The `key=value` lines of the head of the file, or of one tree.
Fields = Mapping[str, str]


def is_lightgbm(content: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*tree\s+version=", content))


def read_lightgbm_object(model: Any, options: ImportOptions) -> SourceModel:
    """A `Booster` or a fitted estimator, up to its best iteration, as its own `predict` has it."""
    booster = model if hasattr(model, "model_to_string") else getattr(model, "booster_", None)
    if not hasattr(booster, "model_to_string"):
        raise ModelError(f"{type(model).__name__} is no LightGBM booster or fitted estimator; give one of those")
    source = read_lightgbm(booster.model_to_string(), options)  # type: ignore[union-attr]
    if booster is model:
        return source
    classes = getattr(model, "classes_", None)
    if classes is None and len(source.base) == 1:
        return replace(source, n_classes=0)
    if classes is None or len(classes) != source.n_classes:
        raise Unsupported(f"its objective does not suit the classes of a {type(model).__name__}; use the default one")
    return replace(source, classes=classes)


def read_lightgbm(text: str, options: ImportOptions) -> SourceModel:
    """A file ends at the best iteration already."""
    body, end_mark, tail = text.replace("\r\n", "\n").partition("\nend of trees")
    require(end_mark, "its end is cut off")
    head, *parts = map(_fields, re.split(r"\n(?=Tree=)", body))
    link, n_classes = _link_and_classes(head)
    n_scores = int(head["num_tree_per_iteration"])
    require(n_scores > 0 and len(parts) % n_scores == 0, "it lacks some trees")
    require(n_scores == (n_classes if head["objective"].startswith("multiclass") else 1), "its classes are in doubt")
    require(len(head.get("tree_sizes", "").split()) in (0, len(parts)), "it lacks some trees")
    names = head["feature_names"].split(" ")
    check_column_count(len(names))
    require(len(names) == int(head["max_feature_idx"]) + 1, "it does not name each column")

    trees = [_tree(fields, position % n_scores) for position, fields in enumerate(parts)]
    decision_types = [_numbers(fields, "decision_type", np.int64) for fields in parts]
    zero_is_missing = _columns_with_zero_missing(names, trees, decision_types)
    ranges = head["feature_infos"].split(" ")
    require(len(ranges) == len(names), "it does not describe each column")
    name_lists = _category_names(tail, has_sets=any(tree.listed for tree in trees))
    columns = category_columns(names, ranges, name_lists, trees, zero_is_missing, options.category)
    return SourceModel(
        source="LightGBM",
        columns=[columns.get(i) or _number_column(name, i in zero_is_missing) for i, name in enumerate(names)],
        trees=trees,
        base=[0.0] * n_scores,
        link=link,
        n_classes=n_classes,
        divisor=max(len(trees) // n_scores, 1) if "average_output" in head else 1,
        spaces_are_underscores=True,
        arrays_hold_codes=True,
    )


def _fields(text: str) -> Fields:
    return {key: value for key, _, value in (line.partition("=") for line in text.split("\n"))}


def _numbers(fields: Fields, key: str, kind: type) -> Array:
    return np.array(fields[key].split(), kind)


def _link_and_classes(head: Fields) -> tuple[Link, int]:
    name, *words = head.get("objective", "custom").split(" ")
    settings = {key: value for key, _, value in (word.partition(":") for word in words)}
    if name == "custom":
        raise Unsupported("it has a custom objective, whose meaning it does not record; train it with a built-in one")
    if name not in _LINKS or "sqrt" in settings:
        setting = "reg_sqrt" if "sqrt" in settings else f"the objective {show(name)}"
        raise Unsupported(f"it has {setting}, for which treegen has no link function; train it with another")
    link = Link(_LINKS[name], float(settings.get("sigmoid", 1)))
    require(0 < link.slope < np.inf, "its sigmoid is not above 0")
    if name.startswith("multiclass"):
        require(int(head["num_class"]) >= 2, "it has too few classes")
        return link, int(head["num_class"])
    return link, 2 if link.name == "logistic" else 0


def _tree(fields: Fields, first_score: int) -> SourceTree:
    """The tests come first, then the leaves. In the file, a child below 0 is the complement of a leaf's number."""
    if fields.get("is_linear", "0") != "0":
        raise Unsupported("it has linear leaves, which are formulas; train it without linear_tree")
    values = _numbers(fields, "leaf_value", np.float64)
    n_leaves = len(values)
    n_tests = n_leaves - 1
    require(n_leaves == int(fields["num_leaves"]), "a tree lacks some leaves")

    def of_tests(array: Array, at_leaves: float = 0) -> Array:
        return np.concatenate([array, np.full(n_leaves, at_leaves, array.dtype)])

    def children(key: str) -> Ints:
        links = _numbers(fields, key, np.int64)
        return of_tests(np.where(links < 0, n_tests + ~links, links), -1)

    types = _numbers(fields, "decision_type", np.int64)
    written = _numbers(fields, "threshold", np.float64)
    is_categorical = (types & _IS_CATEGORICAL) > 0
    thresholds = np.where(is_categorical, np.nan, _clear_of_zero(written))
    counts = None
    if fields.get("leaf_count"):
        counts = np.array(f"{fields['internal_count']} {fields['leaf_count']}".split(), np.float64)
    return SourceTree(
        left=children("left_child"),
        right=children("right_child"),
        column=of_tests(_numbers(fields, "split_feature", np.int64)),
        threshold=of_tests(thresholds),
        fallback_is_left=of_tests(_missing_goes_left(types, thresholds) & ~is_categorical),
        value=np.concatenate([np.zeros(n_tests), values])[:, None],
        cover=np.ones(n_tests + n_leaves) if counts is None else counts,
        gain=of_tests(_numbers(fields, "split_gain", np.float64)),
        counts=counts if counts is not None and counts[0] else None,
        listed=_listed(fields, np.flatnonzero(is_categorical), written),
        first_score=first_score,
    )


def _clear_of_zero(thresholds: Floats) -> Floats:
    """The thresholds at which all that counts as zero goes the way that zero does."""
    below_zero = np.where(thresholds >= -_ZERO, np.nextafter(-_ZERO, -1), thresholds)
    return np.where(thresholds < 0, below_zero, np.maximum(thresholds, _ZERO))


def _missing_goes_left(types: Ints, thresholds: Floats) -> Bools:
    """Where training met no missing value, NaN is taken for zero."""
    return np.where(types & _MISSING_TYPE, (types & _DEFAULT_IS_LEFT) > 0, thresholds >= 0)


def _listed(fields: Fields, nodes: Ints, set_numbers: Floats) -> dict[int, list[int]]:
    """The categories that go left at each of these nodes. A set is bits in words of 32."""
    if not len(nodes):
        return {}
    starts = 32 * _numbers(fields, "cat_boundaries", np.int64)
    words = _numbers(fields, "cat_threshold", np.int64).astype("<u4")
    bits = np.unpackbits(words.view(np.uint8), bitorder="little")
    numbers = zip(nodes.tolist(), map(int, set_numbers[nodes]), strict=True)
    return {node: np.flatnonzero(bits[starts[number] : starts[number + 1]]).tolist() for node, number in numbers}


def _columns_with_zero_missing(names: list[str], trees: list[SourceTree], decision_types: list[Ints]) -> set[int]:
    """Those trained with `zero_as_missing`. Every other test of them must send zero and NaN the same way too."""
    with_zero_missing = set()
    with_zero_apart = set()
    for tree, types in zip(trees, decision_types, strict=True):
        tests = slice(len(types))
        thresholds = tree.threshold[tests]
        missing_types = np.where(np.isnan(thresholds), 0, types & _MISSING_TYPE)
        is_apart = (missing_types == _NAN_IS_MISSING) & (tree.fallback_is_left[tests] != (thresholds >= 0))
        with_zero_missing.update(tree.column[tests][missing_types == _ZERO_IS_MISSING].tolist())
        with_zero_apart.update(tree.column[tests][is_apart].tolist())
    if both := with_zero_missing & with_zero_apart:
        raise Unsupported(
            f"only some of its trees take zero in {show(names[min(both)])} for missing; "
            "train all of them with one zero_as_missing"
        )
    return with_zero_missing


def _number_column(name: str, zero_is_missing: bool) -> Column:
    if zero_is_missing:
        return NumberColumn(name, missing_numbers=(0.0,), missing_range=(-_ZERO, _ZERO))
    return NumberColumn(name)


def _category_names(tail: str, *, has_sets: bool) -> list[list[Any]]:
    """The categories of each categorical column of the frame that it was trained on, if it was.

    They stand last in the file, which must be whole if the model `has_sets` of categories.
    """
    found = re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)
    require(found or not has_sets or tail.rstrip().endswith("end of parameters"), "its end is cut off")
    return (json.loads(found[1]) or []) if found else []
