"""treegen's learner as scikit-learn estimators, for pipelines, searches and cross-validation."""

import math
from dataclasses import field, fields, make_dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import DataError, OptionError, require, show
from treegen.api.functions import build, read
from treegen.api.model import Model, inputs_for
from treegen.data.classes import class_weights, positive_class, weighted
from treegen.data.notes import announce
from treegen.data.table import Table
from treegen.data.text import Label, column_names, label_text
from treegen.io.frames import frame_columns
from treegen.io.infer.identifiers import identifies_rows
from treegen.io.infer.target import refuse_many
from treegen.model.scores import predicted_outputs
from treegen.options import Learning, Parsing

require("sklearn", "sklearn", "treegen.sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data  # noqa: E402

__all__ = ["TreeClassifier", "TreeRegressor"]


def _parameters(*without: str) -> type:
    """A base class whose `__init__` stores the learning options unchecked, as scikit-learn requires."""
    own = [(each.name, Any, field(default=each.default)) for each in fields(Learning) if each.name not in without]
    own.append(("min_weight_fraction_leaf", Any, field(default=0.0)))
    own.append(("derive", Any, field(default=None)))
    own.append(("order", Any, field(default=None)))
    own.append(("monotonic_cst", Any, field(default=None)))
    own.append(("number", Any, field(default="double")))
    return make_dataclass("Parameters", own, kw_only=True, eq=False, repr=False)


if TYPE_CHECKING:

    class _ForClasses:
        def __init__(self, **options: Any) -> None: ...

    _ForNumbers = _ForClasses
else:
    _ForClasses = _parameters("cv")
    _ForNumbers = _parameters("cv", "class_weight", "cost", "positive", "metric", "min_precision")


class _Tree(BaseEstimator):  # type: ignore[misc]
    model_: Model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def apply(self, X: Any) -> Ints:
        """The node that is each row's leaf. An ensemble gives a column for each tree."""
        rows = self._rows(X)
        return self.model_.apply(rows)

    def _rows(self, X: Any) -> dict[str, Any]:
        check_is_fitted(self)
        return dict(zip(self.model_.columns, self._columns(X, reset=False), strict=True))

    def _outputs(self, X: Any) -> Array:
        rows = self._rows(X)
        predictor = self.model_.saved.predictor
        inputs = inputs_for(predictor, rows, Parsing())
        return predicted_outputs(predictor, inputs.values, inputs.rows)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the confusion, or squared error, that the tree removes. Operands share a formula's."""
        check_is_fitted(self)
        schema = self.model_.saved.predictor.schema
        shares = np.array(list(self.model_.importances.values()))
        for position, column in schema.derived.items():
            shares[column.formula.operands] += shares[position] / len(column.formula.operands)
        return shares[: len(schema.inputs)]

    def get_depth(self) -> int:
        """The number of tests on the longest path."""
        check_is_fitted(self)
        return self.model_.depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        check_is_fitted(self)
        return self.model_.n_leaves

    def _columns(self, X: Any, *, reset: bool) -> list[Any]:
        """A frame's columns keep their own types."""
        if not hasattr(X, "columns"):
            X = np.array(X, object) if isinstance(X, list | tuple) else X
            return list(validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False).T)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return list(frame_columns(X)[1])

    def _learn(self, X: Any, labels: Array, classes: tuple[Label, ...], target: object, sample_weight: Any) -> Self:
        """Every column is an input, since the caller has chosen them."""
        options = self.get_params()
        columns = self._columns(X, reset=True)
        check_consistent_length(X, labels)
        headings = (
            map(str, frame_columns(X)[0] or ()) if hasattr(X, "columns") else (f"x{i}" for i in range(len(columns)))
        )
        *names, target = column_names([*headings, target if isinstance(target, str) else "y"])
        table = read(
            dict(zip(names, columns, strict=True)) | {target: np.zeros(len(labels))},
            target=target,
            task="regress",
            keep=names,
            literal=True,
            order=options.pop("order"),
            derive=options.pop("derive"),
        )
        weights = None if sample_weight is None else _weights(sample_weight, len(labels))
        table = replace(table, schema=replace(table.schema, classes=classes), labels=labels, weights=weights)
        announce(
            f"{show(column.name)} is {reason}; a tree can memorise the rows by it, so drop it from X"
            for column, values in zip(table.schema.inputs, table.values, strict=False)
            if (reason := identifies_rows(column, values, column.name))
        )
        number = options.pop("number")
        if (constraints := options.pop("monotonic_cst")) is not None:
            options |= _directions(
                table,
                Learning(
                    increasing=options["increasing"], decreasing=options["decreasing"], positive=options.get("positive")
                ),
                constraints,
            )
        if share := options.pop("min_weight_fraction_leaf"):
            table, options["min_leaf"] = _with_least_share(table, Learning(**options), share)
        self.model_ = build(table, number=number, **options)
        return self


def _directions(table: Table, given: Learning, constraints: Any) -> dict[str, list[str]]:
    """`increasing` and `decreasing`, with the columns of `monotonic_cst`. That speaks of the second class."""
    schema = table.schema
    names = [column.name for column in schema.inputs]
    if hasattr(constraints, "items"):  # a dictionary or a series
        constraints = {str(name): sign for name, sign in constraints.items()}
        if unknown := [name for name in constraints if name not in schema.positions]:
            raise OptionError(
                f"monotonic_cst names {show(unknown[0])}, which is no column; use the names, or give a list in order"
            )
    else:
        if np.shape(constraints) != (len(names),):
            raise OptionError(
                f"monotonic_cst must have a number for each of the {len(names)} columns, or be a dictionary"
            )
        constraints = dict(zip(names, constraints, strict=True))
    if not all(sign in (-1, 0, 1) for sign in constraints.values()):
        raise OptionError("monotonic_cst takes only -1, 0 and 1")
    totals = None if schema.regression else table.class_totals()
    rising = -1 if positive_class(schema, given.positive, totals) == 0 else 1
    return {
        "increasing": [*given.increasing, *(name for name, sign in constraints.items() if sign == rising)],
        "decreasing": [*given.decreasing, *(name for name, sign in constraints.items() if sign == -rising)],
    }


def _with_least_share(table: Table, options: Learning, share: Any) -> tuple[Table, int]:
    """The `min_leaf` that is this share of all weight. It is whole, so weights are made to average 1 or more."""
    if not isinstance(share, Real) or not 0 <= float(share) <= 0.5:
        raise OptionError(f"min_weight_fraction_leaf takes a number from 0 to 0.5, not {show(share)}")
    total = weighted(table, class_weights(table, options.class_weight)).total_weight()
    if total < len(table):
        table = replace(table, weights=table.row_weights() * len(table) / total)
        total = len(table)
    return table, max(options.min_leaf, math.ceil(round(float(share) * total, 6)))


def _target(y: Any, dtype: Any) -> Array:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    return np.asarray(check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y"))


def _weights(given: Any, rows: int) -> Floats:
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight")
    if weights.shape != (rows,) or not ((weights >= 0) & (weights < 1e150)).all() or not weights.any():
        raise DataError(
            "sample_weight must have a number from 0 to 1e150 for each row, and not every weight can be zero"
        )
    return weights / weights.mean() if weights.max() < 1 else weights  # min_leaf counts weight


class TreeClassifier(ClassifierMixin, _ForClasses, _Tree):  # type: ignore[misc]
    """A decision tree for classes. The parameters are the learning options of `treegen.build`, its
    `order`, `derive` and `number`, and `min_weight_fraction_leaf` and `monotonic_cst` as scikit-learn has them.

    `X` is an array or a data frame, and may have text columns and missing values. After `fit`, `model_` is the
    `treegen.Model`, which can be emitted, drawn and saved.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the labels `y` from the rows of `X`."""
        check_classification_targets(labels := _target(y, None))
        self.classes_, codes = np.unique(labels, return_inverse=True)
        refuse_many("the data", "y", len(self.classes_))
        classes = tuple(label if isinstance(label, Label) else str(label) for label in self.classes_.tolist())
        if "" in map(label_text, classes):
            raise DataError("y has an empty label; give those rows a label, or leave them out")
        return self._learn(X, codes, classes, getattr(y, "name", None), sample_weight)

    def predict(self, X: Any) -> Array:
        """The label for each row."""
        outputs = self._outputs(X)
        return np.asarray(self.classes_[outputs])

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. Of one tree, that is its share in each row's leaf."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows)


class TreeRegressor(RegressorMixin, _ForNumbers, _Tree):  # type: ignore[misc]
    """A decision tree for a number. The parameters are the learning options of `treegen.build`, its
    `order`, `derive` and `number`, and `min_weight_fraction_leaf` and `monotonic_cst` as scikit-learn has them.

    `X` is an array or a data frame, and may have text columns and missing values. After `fit`, `model_` is the
    `treegen.Model`, which can be emitted, drawn and saved.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the numbers `y` from the rows of `X`."""
        if (np.abs(values := _target(y, np.float64)) > 1e150).any():
            raise DataError("y has a value beyond 1e150, which is too large for a target; correct it")
        return self._learn(X, values, (), getattr(y, "name", None), sample_weight)

    def predict(self, X: Any) -> Floats:
        """The number for each row."""
        return self._outputs(X)
