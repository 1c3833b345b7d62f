"""scikit-learn's random forests, extra trees, gradient boosting and histogram gradient boosting."""

from typing import Any

import numpy as np

from treegen._util.arrays import Floats
from treegen._util.errors import ModelError, show
from treegen.data.column import Column, NumberColumn
from treegen.model.decision import class_shares
from treegen.model.importers.assemble import ImportOptions, SourceModel, SourceTree, Unsupported, named_categories
from treegen.model.importers.sklearn import feature_names, has_categorical_splits
from treegen.model.link import Link, LinkName
from treegen.model.rounding import highest_before_rounding

_FORESTS = {"RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor"}
_BOOSTED = {"GradientBoostingClassifier", "GradientBoostingRegressor"}
_HISTOGRAM = {"HistGradientBoostingClassifier", "HistGradientBoostingRegressor"}

_REGRESSION_LINKS: dict[str, LinkName] = {
    **dict.fromkeys(("squared_error", "absolute_error", "huber", "quantile"), "identity"),
    **dict.fromkeys(("poisson", "gamma"), "exp"),
}


def read_sklearn_ensemble(estimator: Any, options: ImportOptions) -> SourceModel:
    """A fitted estimator of one of those kinds, or of a subclass."""
    lineage = {each.__name__ for each in type(estimator).__mro__}
    kinds = lineage & (_FORESTS | _BOOSTED | _HISTOGRAM)
    if not kinds or not (hasattr(estimator, "estimators_") or hasattr(estimator, "_predictors")):
        raise ModelError(
            f"{type(estimator).__name__} is not a fitted scikit-learn tree, random forest, extra trees or gradient "
            "boosting; fit one of those, and give it without any pipeline or search around it"
        )
    (kind,) = kinds
    if getattr(estimator, "n_outputs_", 1) != 1:
        raise Unsupported(f"it has {estimator.n_outputs_} outputs, and a Model has one; fit a model for each")
    classes = getattr(estimator, "classes_", None)
    if classes is not None and len(classes) < 2:
        raise Unsupported("it has only one class; fit it on examples of two or more")
    model = SourceModel(
        source=f"scikit-learn {kind}",
        columns=list(map(NumberColumn, feature_names(estimator))),
        trees=[],
        base=[],
        link=Link(),
        n_classes=0 if classes is None else len(classes),
        classes=classes,
    )
    if kind in _FORESTS:
        _add_forest(model, estimator)
    elif kind in _BOOSTED:
        _add_boosted_trees(model, estimator)
    else:
        _add_histogram_trees(model, estimator)
    return model


def _add_forest(model: SourceModel, forest: Any) -> None:
    """The mean of the trees' class shares. Of two classes, that of the second is enough."""
    for estimator in forest.estimators_:
        values = estimator.tree_.value[:, 0]
        if model.n_classes:
            values = class_shares(values)
        model.trees.append(_tree(estimator, values[:, 1:] if model.n_classes == 2 else values, 0))
    model.base = [0.0] * model.trees[0].value.shape[1]
    model.divisor = len(model.trees)


def _add_boosted_trees(model: SourceModel, boosted: Any) -> None:
    start = boosted.init_
    is_dummy = type(start).__name__ in ("DummyClassifier", "DummyRegressor")
    if not isinstance(start, str) and (not is_dummy or start.strategy in ("stratified", "uniform")):
        raise Unsupported(f"it starts from the answers of a {type(start).__name__}; fit it without init")
    model.link = _link(boosted.loss, model.n_classes)
    model.base = boosted._raw_predict_init(np.zeros((1, boosted.n_features_in_), np.float32))[0].tolist()
    for stage in boosted.estimators_:
        for score, estimator in enumerate(stage):
            model.trees.append(_tree(estimator, boosted.learning_rate * estimator.tree_.value[:, 0], score))


def _link(loss: object, n_classes: int) -> Link:
    if n_classes and loss == "log_loss":
        return Link("softmax" if n_classes > 2 else "logistic")
    if n_classes and loss == "exponential":
        return Link("logistic", slope=2.0)
    if not n_classes and isinstance(loss, str) and loss in _REGRESSION_LINKS:
        return Link(_REGRESSION_LINKS[loss])
    name = loss if isinstance(loss, str) else type(loss).__name__
    raise Unsupported(f"it has the custom loss {show(name)}; fit it with one that scikit-learn has a name for")


def _tree(estimator: Any, values: Floats, first_score: int) -> SourceTree:
    """These trees compare inputs as 32-bit floats."""
    if has_categorical_splits(estimator):
        raise Unsupported("its trees have categorical splits; use HistGradientBoosting, or encode those columns")
    nodes = estimator.tree_
    left = nodes.children_left
    right = nodes.children_right
    impurity = nodes.impurity * nodes.weighted_n_node_samples
    return SourceTree(
        left=left,
        right=right,
        column=nodes.feature,
        threshold=highest_before_rounding(nodes.threshold),
        fallback_is_left=nodes.missing_go_to_left.astype(np.bool_),
        value=values,
        cover=nodes.weighted_n_node_samples,
        gain=impurity - impurity[left] - impurity[right],
        counts=nodes.n_node_samples,
        first_score=first_score,
    )


def _add_histogram_trees(model: SourceModel, boosted: Any) -> None:
    """These compare doubles. They see the categorical columns first, each as positions among its categories."""
    model.link = _link(boosted.loss, model.n_classes)
    model.base = boosted._baseline_prediction.ravel().tolist()
    order = np.arange(len(model.columns))
    if boosted.is_categorical_ is not None:
        order = np.argsort(~boosted.is_categorical_, kind="stable")
        encoder = boosted._preprocessor.named_transformers_["encoder"]
        for position, categories in zip(order.tolist(), encoder.categories_, strict=False):
            if categories.dtype.kind in "Mm" or any(each is None for each in categories):
                raise Unsupported(
                    f"the categories of {show(model.columns[position].name)} are dates, or one of them is None; "
                    "fit it on text, with NaN for a missing value"
                )
            present = [each for each in categories.tolist() if each == each]  # noqa: PLR0124 - NaN comes last
            model.columns[position] = named_categories(model.columns[position].name, present)
    for stage in boosted._predictors:
        for score, predictor in enumerate(stage):
            model.trees.append(_histogram_tree(predictor, order, model.columns, score))


def _histogram_tree(predictor: Any, order: Any, columns: list[Column], first_score: int) -> SourceTree:
    nodes = predictor.nodes
    is_test = nodes["is_leaf"] == 0
    is_categorical = is_test & (nodes["is_categorical"] > 0)
    column = order[nodes["feature_idx"]]
    fallback_is_left = nodes["missing_go_to_left"] > 0
    listed = {}
    for node in np.flatnonzero(is_categorical).tolist():
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4")
        goes_left = np.unpackbits(words.view(np.uint8), bitorder="little")[: len(columns[column[node]].categories)]
        listed[node] = np.flatnonzero(goes_left != fallback_is_left[node]).tolist()
    return SourceTree(
        left=np.where(is_test, nodes["left"].astype(np.int64), -1),
        right=nodes["right"].astype(np.int64),
        column=column,
        threshold=np.where(is_categorical, np.nan, nodes["num_threshold"]),
        fallback_is_left=fallback_is_left,
        value=nodes["value"][:, None],
        cover=nodes["count"].astype(np.float64),
        gain=nodes["gain"],
        counts=nodes["count"].astype(np.float64),
        listed=listed,
        first_score=first_score,
    )
