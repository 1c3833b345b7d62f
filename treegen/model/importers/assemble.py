"""What the importers of ensembles share: from another library's arrays of nodes to an `Ensemble`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from treegen._util.arrays import Bools, Floats, Ints
from treegen._util.errors import ModelError, OptionError, counted, listing, show
from treegen.data.column import NAN_CATEGORY, NAN_NUMBER, CategoryColumn, CodeColumn, Column
from treegen.data.schema import MAX_CLASSES, MAX_COLUMNS, Schema
from treegen.data.text import Label, column_names, label_text
from treegen.model.decision import Identity
from treegen.model.ensemble import Ensemble, has_bounded_scores
from treegen.model.link import Link
from treegen.model.metrics import ratio
from treegen.model.shape import preorder
from treegen.model.tree import LEAF, MOST_OTHERS, Tree

#: The name of a target for which neither the source nor the user has one.
UNNAMED_TARGET = "y"


class Malformed(Exception):
    """What is wrong with a model that its library cannot have written."""


class Unsupported(Exception):
    """What a model has that cannot be carried over exactly, and the remedy."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Malformed(problem)


@dataclass
class SourceTree:
    """A binary tree with an entry a node, in any order but with the root first. A leaf has `left` below 0.

    The `threshold` is treegen's own, and NaN for a test of categories. Such a test sends the codes that are `listed`
    for it to one child and all else to the other, which is the left one where the `fallback_is_left`.

    Only the leaves need a `value`. `cover` is the weight of each node in training, by which leaves are averaged, and
    `gain` what each test was worth. `counts` are the training rows, if the source has them.
    """

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    fallback_is_left: Bools
    value: Floats
    cover: Floats
    gain: Floats
    counts: Floats | None = None
    listed: dict[int, list[int]] = field(default_factory=dict)
    first_score: int = 0
    needs_double: Bools | None = None


class ImportOptions(NamedTuple):
    """What the user says that a source does not.

    That is the name of the `target`, labels for `classes` that it only numbers, for LightGBM the columns that were a
    `category` in the frame, and for XGBoost whether a bare booster is to end at its `best_iteration`.
    """

    target: str | None = None
    classes: Sequence[Label] | None = None
    category: Sequence[str] = ()
    best_iteration: bool = False


@dataclass
class SourceModel:
    """The fields are those of `Ensemble`. `n_classes` is 0 for regression, and `classes` are there if it has labels."""

    source: str
    columns: list[Column]
    trees: list[SourceTree]
    base: Sequence[float]
    link: Link
    n_classes: int
    classes: Sequence[Any] | None = None
    divisor: int = 1
    spaces_are_underscores: bool = False
    arrays_hold_codes: bool = False
    #: What the user should hear of.
    notes: Sequence[str] = ()


def assemble(model: SourceModel, options: ImportOptions) -> Ensemble:
    """Check the model, and put its nodes in treegen's form."""
    if not model.trees:
        raise Unsupported("it has no trees; train it first")
    require(np.isfinite(model.base).all(), "its base score is no finite number")
    schema = _schema(model, options)
    tree_schema = replace(schema, classes=())
    is_ordered = np.array([column.is_ordered for column in schema.columns])
    gains = np.zeros(len(schema.columns))
    trees = []
    for number, source in enumerate(model.trees, 1):
        try:
            trees.append(checked_tree(source, tree_schema, is_ordered))
            require(0 <= source.first_score < len(model.base), "it adds to a class that the model does not have")
        except Malformed as problem:
            raise Malformed(f"tree {number}: {problem}") from None
        is_test = source.left >= 0
        np.add.at(gains, source.column[is_test], source.gain[is_test])
    ensemble = Ensemble(
        schema=schema,
        trees=tuple(trees),
        first_score=tuple(source.first_score for source in model.trees),
        base=tuple(float(score) + 0.0 for score in model.base),
        divisor=model.divisor,
        link=model.link,
        source=model.source,
        importances=gain_shares(gains),
    )
    require(has_bounded_scores(ensemble), "its leaves are too large to add up")
    return ensemble


def gain_shares(gains: Floats) -> tuple[float, ...]:
    """Each column's share, rounded so that the order of a sum does not show in a saved model."""
    gains = np.maximum(np.nan_to_num(gains, posinf=0), 0)
    return tuple(float(f"{share:.10g}") for share in ratio(gains, gains.sum()))


def check_column_count(count: int) -> None:
    require(count > 0, "it has no columns")
    if count > MAX_COLUMNS:
        raise Unsupported(f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}; train it on fewer")


def plain_labels(labels: Sequence[Any]) -> tuple[Label, ...]:
    """A library's labels as Python's own values."""
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return tuple(label if isinstance(label, Label) else str(label) for label in plain)


def named_categories(name: str, categories: Sequence[Any]) -> CategoryColumn:
    """A column whose codes are positions among these names. A float such as 3.0 is `3`, and is spelled both ways."""
    labels = plain_labels(categories)
    texts = tuple(map(label_text, labels))
    if "" in texts or len(set(texts)) < len(texts):
        raise Unsupported(
            f"the column {show(name)} has a category that is empty, or two that print alike; rename it and train again"
        )
    spellings = {str(label): text for label, text in zip(labels, texts, strict=True) if str(label) not in texts}
    if set(texts) <= {"0", "1"}:  # scikit-learn turns booleans into those
        spellings |= {str(text == "1"): text for text in texts}
    return CategoryColumn(name, texts, spellings)


def numbered_categories(names: Mapping[int, str], trees: list[SourceTree], *, float32: bool) -> dict[int, Column]:
    """The columns at these positions, whose categories the `trees` list by number. They then list them by code."""
    numbers: dict[int, set[int]] = {position: set() for position in names}
    tests = [(tree, node, int(tree.column[node])) for tree in trees for node in tree.listed]
    tests = [test for test in tests if test[2] in names]
    for tree, node, position in tests:
        numbers[position].update(tree.listed[node])

    columns: dict[int, Column] = {}
    codes = {}
    for position, own in numbers.items():
        rising = sorted(own, key=lambda number: (number == NAN_NUMBER, number))
        categories = tuple(NAN_CATEGORY if number == NAN_NUMBER else str(number) for number in rising)
        columns[position] = column = CodeColumn(names[position], categories, float32=float32)
        require(all(NAN_NUMBER <= number < column.end for number in own), "a category's number is out of range")
        codes[position] = {number: code for code, number in enumerate(rising)}
    for tree, node, position in tests:
        tree.listed[node] = sorted(codes[position][number] for number in tree.listed[node])
    return columns


def _schema(model: SourceModel, options: ImportOptions) -> Schema:
    names = column_names([column.name for column in model.columns])
    if options.target in names:
        raise OptionError(f"{show(options.target)} is an input of the model; give --target another name")
    *_, target = column_names([*names, options.target or UNNAMED_TARGET])
    return Schema(
        columns=tuple(replace(column, name=name) for column, name in zip(model.columns, names, strict=True)),
        target=target,
        classes=_classes(model, options.classes),
        target_is_unnamed=options.target is None,
        spaces_are_underscores=model.spaces_are_underscores and any("_" in name for name in names),
        arrays_hold_codes=model.arrays_hold_codes and any(column.takes_text for column in model.columns),
    )


def _classes(model: SourceModel, given: Sequence[Label] | None) -> tuple[Label, ...]:
    if model.n_classes > MAX_CLASSES:
        raise Unsupported(f"it has {model.n_classes:,} classes, and the limit is {MAX_CLASSES:,}; merge some")
    if given is not None and not model.n_classes:
        raise OptionError("this model predicts a number; leave out --classes")
    if given is not None and len(given) != model.n_classes:
        raise OptionError(
            f"--classes has {counted(len(given), 'label')}, but the model has {model.n_classes} classes; "
            "give one for each, in the order of their numbers"
        )
    known = model.classes if given is None else given
    classes = plain_labels(range(model.n_classes) if known is None else known)
    texts = set(map(label_text, classes)) - {""}
    if not len(texts) == len(set(classes)) == len(classes):
        raise ModelError(f"the classes {listing(classes)} must be distinct and not empty; name them with --classes")
    return classes


def checked_tree(source: SourceTree, schema: Schema, is_ordered: Bools) -> Tree:
    """The nodes that the root leads to, in preorder."""
    _check_shape(source)
    pairs = zip(source.left.tolist(), source.right.tolist(), strict=True)
    children = [pair if pair[0] >= 0 else () for pair in pairs]
    nodes, depths = preorder(children)
    order = np.array(nodes)
    is_test = source.left[order] >= 0
    tests = order[is_test]
    _check_tests(source, tests, is_ordered)
    require(np.isfinite(source.value[order[~is_test]]).all(), "a leaf's value is no finite number")

    fallback = np.zeros(len(children), np.bool_)
    fallback[np.where(source.fallback_is_left, source.left, source.right)[tests]] = True
    members = _members(source, nodes, schema) if source.listed else {}
    return Tree(
        schema=schema,
        depths=np.array(depths, np.int64),
        column=np.where(is_test, source.column[order], LEAF).astype(np.int64),
        threshold=np.where(is_test, source.threshold[order], np.nan),
        fallback=fallback[order],
        member_node=np.repeat(np.fromiter(members, np.int64), np.fromiter(map(len, members.values()), np.int64)),
        member_code=np.fromiter(chain.from_iterable(members.values()), np.int64),
        needs_double=np.zeros(len(order), np.bool_) if source.needs_double is None else source.needs_double[order],
        counts=np.zeros((len(order), 0)) if source.counts is None else source.counts[order, None].astype(np.float64),
        value=_with_means(source, children, tests.tolist())[order] + 0.0,
        decision=Identity(),
    )


def _check_shape(source: SourceTree) -> None:
    """If no node has two parents and the root has none, the root leads into no cycle."""
    size = len(source.left)
    arrays = [source.right, source.column, source.threshold, source.fallback_is_left, source.value, source.cover]
    arrays += [source.gain, source.left if source.counts is None else source.counts]
    require(size and all(len(array) == size for array in arrays), "its lists differ in length")
    is_test = source.left >= 0
    below = np.concatenate([source.left[is_test], source.right[is_test]])
    require(((below > 0) & (below < size)).all() and np.bincount(below).max(initial=0) <= 1, "its nodes form no tree")
    require(source.counts is None or (source.counts >= 0).all(), "a count is negative")


def _check_tests(source: SourceTree, tests: Ints, is_ordered: Bools) -> None:
    columns = source.column[source.left >= 0]
    require(((columns >= 0) & (columns < len(is_ordered))).all(), "it tests a column that the model does not have")
    thresholds = source.threshold[tests]
    of_categories = np.isnan(thresholds)
    require((is_ordered[source.column[tests]] != of_categories).all(), "a test does not suit its column")
    require(all(source.listed.get(node) for node in tests[of_categories].tolist()), "a test lists no category")
    require(not (source.fallback_is_left[tests] & (thresholds == np.inf)).any(), "no value can fail one of its tests")


def _members(source: SourceTree, nodes: list[int], schema: Schema) -> dict[int, list[int]]:
    """The codes that lead to each child of a category test, by its place among `nodes`, rising."""
    places = {node: place for place, node in enumerate(nodes)}
    members = {}
    for node in source.listed.keys() & places.keys():
        codes = sorted(set(source.listed[node]))
        column = schema.columns[source.column[node]]
        count = len(column.categories)
        require(0 <= codes[0] <= codes[-1] < count, "it lists a category that the model does not have")
        own, fallback = source.left[node], source.right[node]
        if source.fallback_is_left[node]:
            own, fallback = fallback, own
        members[places[own]] = codes
        if column.takes_text and count - len(codes) <= MOST_OTHERS:
            members[places[fallback]] = sorted(set(range(count)).difference(codes))
    return dict(sorted(members.items()))


def _with_means(source: SourceTree, children: Sequence[Sequence[int]], tests: list[int]) -> Floats:
    """The values, with the mean of its leaves by their cover at each test. `tests` are in preorder."""
    values = source.value.astype(np.float64)
    means: list[Any] = values[:, 0].tolist() if values.shape[1] == 1 else list(values)
    cover = np.where(np.isfinite(source.cover) & (source.cover > 0), source.cover, 0).tolist()
    for node in reversed(tests):
        left, right = children[node]
        cover[node] = cover[left] + cover[right]
        right_share = cover[right] / cover[node] if cover[node] else 0.5
        means[node] = (1 - right_share) * means[left] + right_share * means[right]
    return np.array(means).reshape(values.shape)
