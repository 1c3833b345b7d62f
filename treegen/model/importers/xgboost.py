"""XGBoost's JSON and UBJSON formats. The rule for a category is that of `Decision` in src/common/categorical.h."""

import json
import math
import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from treegen._util.arrays import Array, Floats
from treegen._util.errors import ModelError, OptionError, listing, show
from treegen.data.column import NAN_NUMBER, Column, NumberColumn
from treegen.model.importers import ubjson
from treegen.model.importers.assemble import (
    ImportOptions,
    SourceModel,
    SourceTree,
    Unsupported,
    check_column_count,
    named_categories,
    numbered_categories,
    require,
)
from treegen.model.link import Link, LinkName
from treegen.model.rounding import as_float32, highest_before_rounding, lowest_before_rounding

_PLAIN_OBJECTIVES = """
    reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror reg:quantileerror
    reg:expectileerror rank:pairwise rank:ndcg rank:map
"""
_LINKS: dict[str, LinkName] = {
    **dict.fromkeys(_PLAIN_OBJECTIVES.split(), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
#: Earlier releases cut the names of categories by their length in letters, not in bytes, which spoils all but ASCII.
_FIRST_WITH_UTF8 = [3, 4]
#: From this release, a base probability is kept so far from 0 and 1.
_FIRST_WITH_BOUNDED_BASE = [3, 2]
_LEAST_BASE = np.float32(1e-6)


def is_xgboost(content: bytes) -> bool:
    return ubjson.is_ubjson(content) or bool(re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:learner|version)"', content))


def read_xgboost_object(model: Any, options: ImportOptions) -> SourceModel:
    """A `Booster` or a fitted estimator, with the trees that its own `predict` uses."""
    if hasattr(model, "save_raw"):
        return read_xgboost(bytes(model.save_raw("ubj")), options)
    if not hasattr(model, "get_booster") or not model.__sklearn_is_fitted__():
        raise ModelError(f"{type(model).__name__} is no XGBoost booster or fitted estimator; give one of those")
    if callable(model.objective):
        raise Unsupported("it has a custom objective, whose meaning it does not record; train it with a built-in one")
    kind = "classifier" if hasattr(model, "classes_") else "regressor"
    source = read_xgboost(bytes(model.get_booster().save_raw("ubj")), options, kind)
    return _with_missing(source, model.missing)


def read_xgboost(content: bytes, options: ImportOptions, estimator_kind: str | None = None) -> SourceModel:
    """A model of an estimator ends at its best iteration. A bare booster predicts with all its trees."""
    if options.category:
        raise OptionError("XGBoost records which columns hold categories; leave out --category")
    document = ubjson.decode(content) if ubjson.is_ubjson(content) else json.loads(content)
    learner = document["learner"]
    attributes = learner.get("attributes", {})
    estimator = json.loads(attributes.get("scikit_learn", "{}"))  # before 2.0, it has all the estimator's settings
    if estimator:
        estimator_kind = estimator_kind or estimator.get("_estimator_type", "regressor")
    booster = learner["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise Unsupported(f"its booster is {show(booster['name'])}, which has no trees; train it with gbtree")
    forest = booster.get("gbtree", booster)["model"]
    settings = learner["learner_model_param"]
    if int(settings.get("num_target", 1)) > 1:
        raise Unsupported(f"it has {settings['num_target']} outputs, and a Model has one; train a model for each")
    link, n_classes = _link_and_classes(learner["objective"]["name"], int(settings["num_class"]), estimator_kind)
    n_scores = n_classes if link.name == "softmax" else 1

    entries = forest["trees"]
    weights = booster.get("weight_drop", forest.get("weight_drop"))
    if weights is None or not len(weights):
        weights = np.ones(len(entries))
    parts = list(zip(entries, np.asarray(weights, np.float32), map(int, forest["tree_info"]), strict=True))
    notes = []
    best = _trees_to_best_iteration(attributes, forest) * n_scores
    if estimator_kind or options.best_iteration:
        parts = parts[: best or None]
    elif 0 < best < len(parts):
        notes.append(f"kept every tree, as this booster's own predict does; --best-iteration keeps the first {best:,}")
    trees = [_tree(*part) for part in parts]
    columns = _columns(document, forest, trees)
    if numbered := [column.name for column in columns if column.kind == "code"]:
        notes.append(
            f"the model has no names for the categories of {listing(numbered)}, which so take the numbers that it was "
            "trained on; for a categorical of a frame, those are its .cat.codes"
        )
    source = SourceModel(
        source="XGBoost",
        columns=columns,
        trees=trees,
        base=_base_scores(settings["base_score"], link, n_scores, list(document["version"])),
        link=link,
        n_classes=n_classes,
        arrays_hold_codes=True,
        notes=notes,
    )
    return _with_missing(source, estimator.get("missing"))


def _trees_to_best_iteration(attributes: Any, forest: Any) -> int:
    """How many trees each score has by then, or 0 if training recorded none."""
    if "best_ntree_limit" in attributes:  # before 2.0
        return int(attributes["best_ntree_limit"])
    rounds = int(attributes.get("best_iteration", -1)) + 1
    return rounds * int(forest["gbtree_model_param"].get("num_parallel_tree", 1))


def _link_and_classes(objective: str, num_class: int, estimator_kind: str | None) -> tuple[Link, int]:
    if objective not in _LINKS:
        raise Unsupported(
            f"it has the objective {show(objective)}, for which treegen has no link function; train it with another"
        )
    link = Link(_LINKS[objective])
    if link.name == "softmax":
        require(num_class >= 2, "it has too few classes")
        return link, num_class
    is_classifier = objective == "binary:logistic" if estimator_kind is None else estimator_kind == "classifier"
    if num_class > 1 or (is_classifier and link.name != "logistic"):
        raise Unsupported(f"the objective {show(objective)} gives its classes no probabilities; use the default one")
    return link, 2 if is_classifier else 0


def _base_scores(written: str, link: Link, n_scores: int, version: list[int]) -> list[float]:
    """The file has one number, or from 3.1 a list. Unless it is for softmax, that is an answer, not yet a score.

    The arithmetic is XGBoost's own, in 32 bits, which shows for a probability near 1.
    """
    with np.errstate(all="ignore"):
        base = np.array(written.strip("[]").split(","), np.float64).astype(np.float32)
        if link.name == "logistic":
            if version >= _FIRST_WITH_BOUNDED_BASE:
                base = np.clip(base, _LEAST_BASE, 1 - _LEAST_BASE)
            base = -np.log(1 / base - 1)
        elif link.name == "exp":
            base = np.log(base)
    scores: list[float] = np.broadcast_to(_shortest(base), n_scores).tolist()
    return scores


def _shortest(values: Array) -> Floats:
    """The shortest decimals that are these as 32-bit floats, which is how the JSON format writes them."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(str).astype(np.float64)


def _tree(entry: Any, weight: float, first_score: int) -> SourceTree:
    """A number goes left if, as a 32-bit float, it is below the condition. A leaf has its value in that place."""
    if int(entry["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise Unsupported('its leaves serve several classes; train it without multi_strategy="multi_output_tree"')
    left = np.array(entry["left_children"], np.int64)
    conditions = as_float32(np.array(entry["split_conditions"], np.float64))
    is_categorical = np.array(entry.get("split_type", np.zeros(len(left))), np.bool_) & (left >= 0)
    values = np.zeros(len(left))
    values[left < 0] = _shortest(conditions[left < 0] * float(weight))
    with np.errstate(over="ignore"):
        thresholds = np.nextafter(lowest_before_rounding(conditions), -np.inf)
    categories = np.array(entry.get("categories", []), np.int64).tolist()
    sets = zip(*(map(int, entry.get(f"categories_{key}", [])) for key in ("nodes", "segments", "sizes")), strict=True)
    return SourceTree(
        left=left,
        right=np.array(entry["right_children"], np.int64),
        column=np.array(entry["split_indices"], np.int64),
        threshold=np.where(is_categorical, np.nan, thresholds),
        fallback_is_left=np.array(entry["default_left"], np.bool_),
        value=values[:, None],
        cover=as_float32(np.array(entry["sum_hessian"], np.float64)),
        gain=as_float32(np.array(entry["loss_changes"], np.float64)),
        listed={node: categories[start : start + size] for node, start, size in sets if is_categorical[node]},
        first_score=first_score,
    )


def _columns(document: Any, forest: Any, trees: list[SourceTree]) -> list[Column]:
    """The columns. The `trees` then list what does not take the fallback, in place of what goes right."""
    learner = document["learner"]
    count = int(learner["learner_model_param"]["num_feature"])
    check_column_count(count)
    names = list(map(str, learner.get("feature_names") or (f"f{position}" for position in range(count))))
    require(len(names) == count, "it does not name each column")
    has_utf8 = list(document["version"]) >= _FIRST_WITH_UTF8
    columns: dict[int, Column] = {
        position: named_categories(names[position], _category_names(names[position], entry, has_utf8))
        for position, entry in enumerate(forest.get("cats", {}).get("enc", []))
        if len(entry["values"])
    }
    numbered = {i for i, kind in enumerate(learner.get("feature_types", [])) if kind == "c"}
    for tree in trees:
        for node, going_right in tree.listed.items():
            position = int(tree.column[node])
            numbered.add(position)
            if tree.fallback_is_left[node]:
                continue
            if position in columns:
                tree.listed[node] = sorted(set(range(len(columns[position].categories))).difference(going_right))
            else:  # a number that is not listed goes left, wherever a missing value goes
                going_right.append(NAN_NUMBER)
                tree.fallback_is_left[node] = True
    columns |= numbered_categories({i: names[i] for i in numbered - columns.keys()}, trees, float32=True)
    return [columns.get(position) or NumberColumn(name) for position, name in enumerate(names)]


def _category_names(column: str, entry: Any, has_utf8: bool) -> list[Any]:
    """Whole numbers, or else the bytes of all names with the offset of each."""
    values = np.array(entry["values"], np.int64)
    if "offsets" not in entry:
        return list(values.tolist())
    content = values.astype(np.uint8).tobytes()
    if not (has_utf8 or content.isascii()):
        raise Unsupported(
            f"XGBoost before 3.4 damages names that are not ASCII, as those of the categories of {show(column)} are; "
            "train it with a later release, or rename them"
        )
    return [content[start:end].decode() for start, end in pairwise(map(int, entry["offsets"]))]


def _with_missing(source: SourceModel, number: float | None) -> SourceModel:
    """An estimator's `missing` is every number that equals it as a 32-bit float."""
    if number is None or math.isnan(number):
        return source
    narrow = as_float32(np.array([number]))
    if not all(column.is_ordered for column in source.columns) or not np.isfinite(narrow[0]):
        raise Unsupported(f"it takes {number} for missing, in categories or as an infinity; train it with NaN for that")
    span = (float(lowest_before_rounding(narrow)[0]), float(highest_before_rounding(narrow)[0]))
    columns = [replace(column, missing_numbers=(float(number),), missing_range=span) for column in source.columns]
    return replace(source, columns=columns)
