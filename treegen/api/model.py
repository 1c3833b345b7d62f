"""A trained tree or an ensemble, and all that can be done with it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen._util.arrays import Array, Floats, Ints
from treegen._util.errors import DataError, OptionError, counted, require
from treegen._util.files import refuse_overlap, write_all
from treegen.api.evaluation import Evaluation, figures
from treegen.api.outputs import check_proba, render, request_for
from treegen.api.recipe import CrossValidation
from treegen.data.classes import find_class, weighted
from treegen.data.notes import announce
from treegen.data.schema import Schema
from treegen.data.table import Table
from treegen.data.text import Label
from treegen.exact.shortest import Proof
from treegen.io.conform import Inputs, read_examples, read_inputs
from treegen.model.ensemble import Ensemble, Predictor, single_tree
from treegen.model.held_out import EnsembleTrial, Trial
from treegen.model.importance import column_gains, importances
from treegen.model.metrics import ratio, score
from treegen.model.model_data import ModelData
from treegen.model.record import Curve
from treegen.model.route import route
from treegen.model.scores import ensemble_scores, predicted_outputs
from treegen.model.serialize.write import to_json
from treegen.model.tree import Tree
from treegen.options import Emitting, Parsing, Repruning, take_options
from treegen.prune.pruning import Pruning, prune
from treegen.view.text.ensemble import contributions_text
from treegen.view.text.explain import path_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from treegen.verify.compare import Verdict


def inputs_for(predictor: Predictor, data: Any, parsing: Parsing, *, as_typed: bool = False) -> Inputs:
    """The columns of `data` that the model tests."""
    inputs = read_inputs(data, predictor, predictor.tested.tolist(), parsing, as_typed=as_typed)
    announce(inputs.notes)
    return inputs


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A decision tree or an ensemble, built, imported or loaded. It is immutable, and holds no training rows.

    `data` is always anything that `treegen.read` takes, with columns matched by name. Further keywords say how to
    parse a file, such as `delimiter=";"`. `pruning`, `cv`, `trace`, `curve` and `proof` say how it was built.
    """

    saved: ModelData
    pruning: Pruning | None = None
    cv: CrossValidation | None = None
    trace: str | None = None
    curve: Curve | None = None
    proof: Proof | None = None

    def __repr__(self) -> str:
        trees = f"{counted(self.n_trees, 'tree')}, " if self.is_ensemble else ""
        return f"<Model {self.name!r}: {trees}{counted(self.n_leaves, 'leaf')}, depth {self.depth}>"

    def __str__(self) -> str:
        return self.emit("text")

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        return self.emit("svg")

    @property
    def tree(self) -> Tree:
        """The nodes as arrays. They are numbered in preorder from 0, as in the saved model."""
        return single_tree(self._predictor, "Model.tree", "Model.apply gives the leaves of all")

    @property
    def _predictor(self) -> Predictor:
        return self.saved.predictor

    @property
    def _schema(self) -> Schema:
        return self._predictor.schema

    @property
    def name(self) -> str:
        """The default prefix of generated symbols."""
        return self.saved.name

    @property
    def is_ensemble(self) -> bool:
        """Whether its answer comes from a sum or a mean of trees."""
        return isinstance(self._predictor, Ensemble)

    @property
    def n_trees(self) -> int:
        """The number of trees, which is 1 unless this is an ensemble."""
        return len(self._predictor.trees)

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all trees."""
        return self._predictor.n_leaves

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return self._predictor.depth

    @property
    def columns(self) -> list[str]:
        """The names of the inputs, tested or not."""
        return [column.name for column in self._schema.inputs]

    @property
    def classes(self) -> list[Label]:
        """The labels in the order of `predict_proba`; none for regression."""
        return list(self._schema.classes)

    @property
    def positive(self) -> Label | None:
        """The label whose F1 counts, if there is one."""
        return None if self.saved.positive is None else self.classes[self.saved.positive]

    @property
    def importances(self) -> dict[str, float]:
        """Each column's share of the confusion, or other loss, that the tests remove from the training rows."""
        predictor = self._predictor
        shares = predictor.importances if isinstance(predictor, Ensemble) else importances(predictor).tolist()
        return dict(zip(self._schema.positions, shares, strict=True))

    def predict(self, data: Any, **parsing: Any) -> Array:
        """The label, or number, for each row."""
        inputs = self._inputs(data, parsing)
        return self._schema.task.answers(predicted_outputs(self._predictor, inputs.values, inputs.rows))

    def predict_proba(self, data: Any, **parsing: Any) -> Floats:
        """A row for each row and a column for each of `classes`. Class weights and costs do not enter it."""
        check_proba(self.saved, True)
        predictor = self._predictor
        if isinstance(predictor, Ensemble):
            return predictor.probabilities(self.scores(data, **parsing))
        return predictor.shares().take(self.apply(data, **parsing), axis=0)

    def scores(self, data: Any, **parsing: Any) -> Floats:
        """The sums of an ensemble's trees: a row for each row, with one score or one for each class."""
        predictor = self._predictor
        if not isinstance(predictor, Ensemble):
            raise OptionError("scores are the sums of an ensemble, and this model is one tree; use predict_proba")
        inputs = self._inputs(data, parsing)
        return ensemble_scores(predictor, inputs.values, inputs.rows)

    def apply(self, data: Any, **parsing: Any) -> Ints:
        """The node that is each row's leaf. An ensemble gives a column for each tree."""
        inputs = self._inputs(data, parsing)
        if isinstance(self._predictor, Ensemble):
            return self._predictor.leaves(inputs.values, inputs.rows)
        return route(self._predictor, inputs.values, inputs.rows)

    def paths(self, data: Any, **parsing: Any) -> list[tuple[int, ...]]:
        """The nodes on each row's path, from the root to its leaf."""
        tree = single_tree(self._predictor, "paths", "Model.apply gives the leaves of all")
        leaves = self.apply(data, **parsing).tolist()
        paths = {leaf: tuple(tree.ancestry(leaf))[::-1] for leaf in set(leaves)}
        return [paths[leaf] for leaf in leaves]

    def rows_at(self, data: Any, node: int, **parsing: Any) -> Ints:
        """The positions, from 0, of the rows that reach `node`."""
        tree = single_tree(self._predictor, "rows_at", "Model.apply gives the leaves of all")
        if not isinstance(node, Integral) or node not in range(len(tree)):
            raise OptionError(f"there is no node {node}; they run from 0 to {len(tree) - 1}")
        leaves = self.apply(data, **parsing)
        below = tree.subtree(node)
        return np.flatnonzero((leaves >= below.start) & (leaves < below.stop))

    def explain(self, data: Any, row: int, **parsing: Any) -> str:
        """The path of a row, counted from 1, test by test. For an ensemble, what each column adds to its answer."""
        inputs = self._inputs(data, parsing)
        if not isinstance(row, Integral) or row not in range(1, inputs.rows + 1):
            raise DataError(f"there is no row {row}: the data has {counted(inputs.rows, 'row')}, counted from 1")
        values = [column[row - 1 : row] for column in inputs.values]
        predictor = self._predictor
        if isinstance(predictor, Ensemble):
            return contributions_text(predictor, predictor.leaves(values, 1)[0], inputs, row - 1)
        return path_text(predictor, int(route(predictor, values, 1)[0]), inputs, row - 1)

    def evaluate(self, data: Any, **parsing: Any) -> Evaluation:
        """Scores on labelled rows, weighted if they have the column that training was weighted by."""
        table = self._examples(data, *take_options(parsing, Parsing))
        predictor = self._predictor
        trial: Trial | EnsembleTrial
        if isinstance(predictor, Ensemble):
            trial = EnsembleTrial.of(predictor, table, table.plain_answer())
            shares = self.importances
        else:
            trial = Trial(predictor, table, route(predictor, table.values, len(table)), table.plain_answer())
            gains = np.maximum(column_gains(predictor, weighted(table, self.saved.class_weights), trial.leaves), 0)
            shares = dict(zip(self._schema.positions, ratio(gains, gains.sum()).tolist(), strict=True))
        size = {"trees": self.n_trees, "leaves": self.n_leaves, "depth": self.depth, "importances": shares}
        return Evaluation(figures(score(table, trial.outputs, trial.forecasts), self.saved.positive) | size)

    def prune(self, data: Any, metric: str | None = None, **options: Any) -> "Model":
        """A new model: the pruning with the best score on these rows and, of those, the fewest leaves.

        `metric` is `"f1"`, the default for classes, or `"accuracy"`, which for regression is the least squared error.
        `positive=` names the class whose F1 counts.
        """
        single_tree(self._predictor, "prune", "to make it smaller, train it with fewer trees or leaves")
        how, parsing = take_options(options | {"metric": metric}, Repruning, Parsing)
        saved = self.saved
        if saved.record.curve and saved.record.curve.metric == "log-loss":
            raise OptionError(
                "prune goes by the answers, and would undo --metric log-loss; build again with --max-leaves"
            )
        if how.positive is not None:
            saved = replace(saved, positive=find_class(self._schema, how.positive, "--positive"))
        return Model(*prune(saved, self._examples(data, parsing), how.metric))

    def emit(self, format: str = "text", **options: Any) -> str:
        """The model as source code or another format. The keywords are the output options."""
        return render(self.saved, [(format, None)], *take_options(options, Emitting))[0]

    def plot(self, data: Any, x: str | None = None, y: str | None = None, **parsing: Any) -> "Figure":
        """A matplotlib figure: labelled rows in the plane of two columns over the tree's answers, beside the tree.

        The columns are by default the two most important. The caption says where the others are held.
        """
        single_tree(self._predictor, "plot", "--emit svg --tree N draws any one of them")
        require("matplotlib", "plot", "plotting")
        from treegen.view.plot.figure import figure
        from treegen.view.plot.plane import choose_axes, plane

        axes = choose_axes(self.tree, x, y)
        table = self._examples(data, take_options(parsing, Parsing)[0], axes)
        return figure(self.saved, plane(self.tree, table, axes))

    def verify(self, format: str, data: Any = None, **options: Any) -> "Verdict":
        """Compile and run the code in this format, and compare its answers with the model's.

        The inputs are derived from the tree, and `data` adds its rows. The options are those of `emit`.
        """
        from treegen.verify.compare import verify  # slow to import, for what few runs need

        emitting, parsing = take_options(options, Emitting, Parsing)
        if emitting.main:
            raise OptionError("verify calls the code from a program of its own; leave out --main")
        inputs = None if data is None else inputs_for(self._predictor, data, parsing, as_typed=bool(emitting.sql_table))
        return verify(format, request_for(self.saved, emitting, [format]), inputs, model=self._predictor)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. An existing file is replaced whole or not at all."""
        refuse_overlap([os.fspath(path)], [])
        write_all({os.fspath(path): to_json(self.saved).encode()})

    def _inputs(self, data: Any, parsing: dict[str, Any]) -> Inputs:
        return inputs_for(self._predictor, data, *take_options(parsing, Parsing))

    def _examples(self, data: Any, parsing: Parsing, also: Iterable[int] = ()) -> Table:
        table, notes = read_examples(data, self._predictor, [*self._predictor.tested.tolist(), *also], parsing)
        announce(notes)
        return table
