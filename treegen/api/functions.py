"""The functions that `treegen` exports."""

import os
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from treegen._util.errors import ModelError, OptionError, legible
from treegen.api.model import Model
from treegen.api.recipe import Recipe
from treegen.data.classes import positive_class
from treegen.data.notes import announce
from treegen.data.table import Table
from treegen.data.text import Label
from treegen.exact.from_rules import tree_for_rules
from treegen.grow.heights import Heights, measure_heights
from treegen.grow.trace import trace as replay
from treegen.io.conform import read_examples
from treegen.io.encoding import decode
from treegen.io.file import load_file
from treegen.io.infer.rule_cells import dash_notes
from treegen.io.read import read_table
from treegen.model.ensemble import Ensemble
from treegen.model.importers.assemble import UNNAMED_TARGET, ImportOptions
from treegen.model.importers.contest import read_contest
from treegen.model.importers.ensembles import Imported, import_file, import_object
from treegen.model.importers.lightgbm import read_lightgbm_object
from treegen.model.importers.sklearn import import_tree
from treegen.model.importers.sklearn_ensembles import read_sklearn_ensemble
from treegen.model.importers.xgboost import read_xgboost_object
from treegen.model.metrics import score
from treegen.model.model_data import ModelData
from treegen.model.monotone import broken_direction
from treegen.model.rounding import with_thresholds_on_scales
from treegen.model.route import route
from treegen.model.scores import predicted_outputs
from treegen.model.serialize.read import from_json
from treegen.options import Emitting, Growth, Learning, Parsing, RandomTrees, Reading, RuleOptions, take_options
from treegen.prune.unused import without_untested_categories
from treegen.prune.validation import class_totals, cut_for_f1
from treegen.view.text.trace import trace_text


def read(data: Any, **options: Any) -> Table:
    """Read labelled examples from a path or a list of them, a frame, `{name: values}` or a list of dictionaries.

    The keywords are the reading options of the command line, such as `target="play"` or `ignore=["id"]`.
    """
    return table_for(data, *take_options(options, Reading))


def table_for(data: Any, reading: Reading, rule_options: RuleOptions | None = None) -> Table:
    """`data` as a table, which is one of rules if any of `rule_options` is given."""
    if isinstance(data, Table):
        parsing = vars(reading.narrowed(Parsing))  # these may be meant for the validation rows
        if reading not in (Reading(**parsing), Reading(**parsing, target=data.schema.target)):
            raise OptionError("this Table has been read already; give the reading options to treegen.read")
        if rule_options and not data.rules:
            raise OptionError("this Table holds examples, not rules; give dont_care to treegen.read")
        return data
    table = read_table(data, reading, rules=bool(rule_options))
    announce(table.read_report.notes)
    return table


def build(
    data: Any,
    *,
    validation: Any = None,
    name: str | None = None,
    trace: bool = False,
    number: str = "double",
    **options: Any,
) -> Model:
    """Learn a tree from a `Table` or from anything that `read` takes.

    The keywords are the reading and learning options of the command line, such as `max_depth=4` or `prune="f1"`.
    `validation` holds the rows to prune against. With `trace`, `Model.trace` shows the choice at each node.
    `number` is the C type for which `max_bytes` is reckoned.
    """
    reading, learning, rule_options = take_options(options, Reading, Learning, RuleOptions)
    if validation is not None and not learning.prune:
        raise OptionError("--validation is for pruning; add --prune f1 or --prune accuracy")
    table = table_for(data, reading, rule_options)
    if trace and (learning.optimize or learning.shortest or table.rules):
        raise OptionError(
            "--trace shows greedy growth, which -O, --ensemble, --shortest and rules go beyond; leave it out"
        )
    name = str(name or table.read_report.stem)
    if table.rules:
        return _from_rules(table, learning, rule_options, name)
    if learning.shortest:
        _check_for_rule_cells(table, reading)
    recipe = Recipe.for_table(table, learning, name, None, Emitting(number=number).number)
    table = recipe.prepared(table)
    if validation is not None:
        recipe = replace(recipe, validation=_validation_table(validation, table, reading))
    return _from_examples(table.counted_rows(), recipe, trace)


def _check_for_rule_cells(table: Table, reading: Reading) -> None:
    """`--shortest` is often run on rules. Stop at cells such as `<18`, and point out dashes that are read as values."""
    if table.read_report.condition:
        raise table.read_report.condition.error()
    if not reading.literal:
        announce(dash_notes(table.schema))


def _validation_table(data: Any, training: Table, reading: Reading) -> Table:
    parsing = replace(reading.narrowed(Parsing), skip=None, sheet=None, table=None)  # they are for one file
    table, notes = read_examples(data, training, range(len(training.values)), parsing)
    announce(f"validation rows: {note}" for note in notes)
    return table


def _from_examples(table: Table, recipe: Recipe, trace: bool) -> Model:
    """Learn the tree, and add the scores and the trace that were asked for."""
    options = recipe.options
    learned = recipe.learn(table)
    predictor = learned.saved.predictor
    broken = broken_direction(predictor)
    assert not broken, broken
    record = learned.saved.record
    cv = None
    if options.cv:
        cv = recipe.cross_validate(table, options.cv)
        record = record.with_estimate("cross_validation", cv, predictor)
    # For a tree of classes, the counts in the leaves give these scores.
    if (table.schema.regression or isinstance(predictor, Ensemble)) and not learned.pruning:
        record = replace(record, training=score(table, predicted_outputs(predictor, table.values, len(table))))
    steps = None
    if trace:
        steps = trace_text(learned.grown, replay(learned.grown, learned.training, options), options)
    saved = replace(learned.saved, predictor=without_untested_categories(predictor), record=record)
    return Model(
        saved,
        pruning=learned.pruning,
        cv=cv,
        trace=steps,
        curve=record.byte_curve if isinstance(predictor, Ensemble) else learned.curve,
        proof=learned.proof,
    )


def _from_rules(table: Table, learning: Learning, rule_options: RuleOptions, name: str) -> Model:
    learning.refuse_others("the tree for rules honours each of them exactly")
    if table.weights is not None or table.groups is not None:
        raise OptionError("the tree for rules honours each of them exactly; leave out --weight and --group")
    tree, proof, notes = tree_for_rules(table, rule_options, learning.search_effort)
    announce(notes)
    tree = without_untested_categories(with_thresholds_on_scales(tree))
    positive = positive_class(tree.schema, learning.positive, tree.counts[0])
    return Model(ModelData(tree, name, positive), proof=proof)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. It is checked in full, and nothing in it is executed."""
    file = load_file(path)
    return Model(from_json(file.origin, file.content()))


def from_sklearn(estimator: Any, target: str | None = None) -> Model:
    """A Model that gives what a fitted scikit-learn tree, forest or gradient boosting predicts, for every input.

    The columns have the estimator's feature names or, without any, are `x0`, `x1` and so on. `target` names the
    column of labels in the rows that it will be scored or pruned on.
    """
    own = getattr(estimator, "model_", None)
    if isinstance(own, Model):
        return own
    if hasattr(estimator, "tree_"):
        return Model(import_tree(estimator, target or UNNAMED_TARGET))
    return _imported_model(import_object(estimator, read_sklearn_ensemble, ImportOptions(target)))


def from_lightgbm(
    model: Any, target: str | None = None, classes: Sequence[Label] | None = None, *, category: Sequence[str] = ()
) -> Model:
    """A Model that reaches the leaves that a LightGBM booster, fitted estimator or text file does, for every input.

    `target` names the column of labels in the rows that it will be scored on. `classes` are labels in place of the
    numbers that a booster or a file has. `category` names the frame's categoricals, where the model leaves that open.
    """
    options = ImportOptions(target, classes, category=[category] if isinstance(category, str) else category)
    if isinstance(model, str | os.PathLike):
        return import_model(model, options)
    return _imported_model(import_object(model, read_lightgbm_object, options))


def from_xgboost(
    model: Any, target: str | None = None, classes: Sequence[Label] | None = None, *, best_iteration: bool = False
) -> Model:
    """The same for an XGBoost booster, fitted estimator, or JSON or UBJSON file.

    With `best_iteration`, a bare booster ends there, as an estimator always does.
    """
    options = ImportOptions(target, classes, best_iteration=best_iteration)
    if isinstance(model, str | os.PathLike):
        return import_model(model, options)
    return _imported_model(import_object(model, read_xgboost_object, options))


def import_model(path: str | os.PathLike[str], options: ImportOptions) -> Model:
    """The model in a file of either library."""
    if os.path.isdir(path):
        raise ModelError(f"{legible(os.fspath(path))} is a folder; name the model's file")
    file = load_file(path)
    return _imported_model(import_file(file.origin, file.content(), options), file.stem)


def _imported_model(imported: Imported, name: str = "model") -> Model:
    """The source does not say which of two classes is the rarer, so the second is positive unless the labels tell."""
    announce(imported.notes)
    schema = imported.ensemble.schema
    return Model(ModelData(imported.ensemble, name, positive_class(schema, None, np.ones(len(schema.classes)))))


def heights(data: Any, **options: Any) -> Heights:
    """Compare the height of the least-confusion tree with those of `runs` trees whose tests are drawn at random."""
    reading, random_trees = take_options(options, Reading, RandomTrees)
    table = table_for(data, reading)
    if table.rules:
        raise OptionError("heights compares trees for examples, not for rules; leave out --dont-care")
    return measure_heights(table, random_trees.runs, Growth(seed=random_trees.seed, jobs=random_trees.jobs))


def best_f1(path: str | os.PathLike[str]) -> Fraction:
    """The highest F1 that any pruning reaches, for a tree and rows in the plain contest format."""
    file = load_file(path)
    tree, rows = read_contest(file.origin, decode(file.origin, file.content()).text)
    totals = class_totals(tree, rows, route(tree, rows.values, len(rows)))
    _, f1 = cut_for_f1(tree, totals, positive=1)
    return f1
