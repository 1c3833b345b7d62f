"""The pipeline from a table to a tree or an ensemble, and its cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from treegen._util.arrays import Floats
from treegen._util.errors import DataError, OptionError, counted, show
from treegen._util.progress import report, unwatched
from treegen.codegen.c.compact import compact_bytes
from treegen.codegen.c.emitter import table_bytes
from treegen.data.classes import class_weights, positive_class, require_classes, weighted
from treegen.data.costs import parse_costs, weighted_by_costs, with_remaining_costs
from treegen.data.directions import with_column_directions
from treegen.data.folds import FoldSplitter
from treegen.data.table import Table
from treegen.exact.from_examples import shortest_for_examples
from treegen.exact.shortest import Proof
from treegen.grow.growth import grow
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.held_out import EnsembleTrial, Estimate, Trial
from treegen.model.model_data import ModelData
from treegen.model.monotone import with_directions
from treegen.model.mutable_tree import recounted
from treegen.model.probabilities import with_shares_of
from treegen.model.record import Curve, Record
from treegen.model.rounding import with_float_crossings_marked, with_thresholds_on_scales
from treegen.model.route import route
from treegen.model.tree import Tree
from treegen.optimize.boosting.paths import Limits
from treegen.optimize.boosting.search import boost
from treegen.optimize.objective import (
    CLASS_OBJECTIVES,
    CostObjective,
    LogLossObjective,
    Objective,
    RecallObjective,
    RmseObjective,
)
from treegen.optimize.search import Optimized, optimize
from treegen.options import Learning
from treegen.prune.pruning import Pruning, prune
from treegen.prune.simplify import without_equal_leaves


@dataclass(frozen=True)
class Learned:
    """A model, with the tree that it was pruned from and the weighted rows that this grew on."""

    saved: ModelData
    pruning: Pruning | None
    grown: Tree
    training: Table
    curve: Curve | None
    proof: Proof | None = None


@dataclass(frozen=True, eq=False)
class CrossValidation(Estimate):
    """Scores of the pooled answers, each from a model that had not seen its row."""

    folds: int
    manner: str
    mean_leaves: float


@dataclass(frozen=True)
class Recipe:
    """How to learn from a table: the options, and the choices that must be the same in every fold.

    `positive` is the positive class, `validation` the rows to prune against if the user gave any, and `number` the C
    type for which `--max-bytes` counts.
    """

    options: Learning
    name: str
    positive: int | None
    splitter: FoldSplitter
    validation: Table | None
    number: str

    @classmethod
    def for_table(cls, table: Table, options: Learning, name: str, validation: Table | None, number: str) -> "Recipe":
        if options.criterion in ("entropy", "gain-ratio"):
            require_classes(table.schema, f"--criterion {options.criterion}")
        totals = None if table.schema.regression else table.class_totals()
        positive = positive_class(table.schema, options.positive, totals)
        blocks = options.split == "blocks" if options.split else table.read_report.in_time_order
        return cls(options, name, positive, FoldSplitter(blocks, options.seed), validation, number)

    def prepared(self, table: Table) -> Table:
        """The table with what the options say of its classes and columns. All other methods take such a table."""
        options = self.options
        schema = replace(table.schema, costs=parse_costs(table.schema, options.cost))
        if options.ensemble and with_remaining_costs(schema).costs is not None:
            raise OptionError(
                "--ensemble serves only costs under which all mistakes on a class cost the same; leave it out, "
                "or give --cost for each of them"
            )
        return with_column_directions(
            replace(table, schema=schema), options.increasing, options.decreasing, self.positive
        )

    def learn(self, table: Table, *, scored: bool = True) -> Learned:
        """The pipeline: hold out rows, weight the classes, find a tree, round its thresholds, prune it.

        Unless the result is to be `scored`, `-O` leaves out its estimate and size curve.
        """
        options = self.options
        validation = self.validation
        held_out = None
        if options.prune and validation is None:
            held_out = self.splitter.describe(table)
            table, validation = self._hold_out(table)
        as_read = table
        table = table.for_growth()
        weights = class_weights(table, options.class_weight)
        training = weighted(table, weights)

        record = Record()
        proof = None
        tree_trials: Sequence[Trial] = ()
        if options.optimize:
            tree, curve, tree_trials = self._optimized(table, weights, scored or options.ensemble)
            if tree_trials:
                record = Record(curve=curve).with_estimate("search", Estimate.of(tree_trials, self.positive), tree)
        elif options.search_effort is not None:
            tree, proof = shortest_for_examples(training.counted_rows(), options, options.search_effort)
        else:
            tree = grow(weighted_by_costs(training), options)
        grown = tree = with_thresholds_on_scales(tree)
        if table.schema.costs is not None and not options.optimize:
            tree = recounted(tree, training, route(tree, training.values, len(training)))
        if table.schema.derived:
            tree = with_float_crossings_marked(tree, as_read, through_formulas=True)
        if options.increasing or options.decreasing:
            tree = without_equal_leaves(with_directions(tree))
        if weights is not None:
            tree = with_shares_of(tree, table)

        saved = ModelData(tree, self.name, self.positive, None if weights is None else tuple(weights.tolist()), record)
        if options.ensemble and options.trees != 1 and tree_trials:
            saved = self._boosted(saved, table, weights, tree_trials, scored)
        pruning = None
        if validation is not None:
            saved, pruning = prune(saved, validation, options.prune, held_out)
        return Learned(
            saved, pruning, grown=grown, training=weighted_by_costs(training), curve=record.curve, proof=proof
        )

    def _optimized(self, table: Table, weights: Floats | None, scored: bool) -> Optimized:
        fits = self._fits if self.options.max_bytes else None
        return optimize(table, weights, self.options, self._objective(table), self.splitter, fits=fits, scored=scored)

    def _boosted(
        self, saved: ModelData, table: Table, weights: Floats | None, tree_trials: Sequence[Trial], scored: bool
    ) -> ModelData:
        """An ensemble in place of the tree of `-O`, if one does better."""
        limits = Limits(self.options, partial(compact_bytes, table.schema, self.number))
        found = boost(
            table, weights, limits, self._objective(table), self.splitter, tree_trials=tree_trials, scored=scored
        )
        if not (found.ensemble and found.estimate):
            return replace(saved, record=replace(saved.record, byte_curve=found.curve))
        record = Record(byte_curve=found.curve).with_estimate("search", found.estimate, found.ensemble)
        return replace(saved, predictor=found.ensemble, record=record)

    def _fits(self, tree: Tree) -> bool:
        """Whether the tree, as a C table, is within `--max-bytes`."""
        size = table_bytes(tree, self.number, proba=self.options.metric == "log-loss")
        limit = self.options.max_bytes or 0
        if size > limit and tree.n_leaves == 1:
            raise OptionError(f"even a tree without tests takes {size} bytes; raise --max-bytes")
        return size <= limit

    def _objective(self, table: Table) -> Objective:
        options = self.options
        target = show(table.schema.target)
        if table.schema.regression:
            if options.metric not in (None, "accuracy") or options.min_precision is not None:
                raise DataError(
                    f"{target} is a number, so -O minimises its error; leave out --metric and --min-precision"
                )
            return RmseObjective()
        if options.metric == "log-loss" or table.schema.costs is not None:
            kind = LogLossObjective if options.metric == "log-loss" else CostObjective
            return kind(self.positive, with_remaining_costs(table.schema).costs)
        if options.min_precision is None:
            return CLASS_OBJECTIVES[options.metric or "accuracy"](self.positive)
        if self.positive is None:
            raise DataError(f"--min-precision needs to know which class of {target} is meant; give --positive")
        return RecallObjective(self.positive, options.min_precision)

    def _hold_out(self, table: Table) -> tuple[Table, Table]:
        """Three quarters of the rows to train on, and a quarter to prune against."""
        remedy = "give --validation FILE, or leave out --prune"
        held = self.splitter.quarter(table)
        if self.options.prune == "f1" and self.positive is not None:
            positives = table.labels == self.positive
            for side, rows in (("to validate on", held), ("to train on", ~held)):
                if not positives[rows].any():
                    raise DataError(
                        f"holding out a quarter would leave no positive row {side}, since the label "
                        f"{show(table.schema.classes[self.positive])} has {counted(positives.sum(), 'row')} "
                        f"and the split is {self.splitter.describe(table)}; {remedy}"
                    )
        if not held.any():
            raise DataError(f"no class has a row to spare for validation; {remedy}")
        return table.take(~held), table.take(held)

    def cross_validate(self, table: Table, count: int) -> CrossValidation:
        folds = self.splitter.folds(table, count)
        trials: list[Trial | EnsembleTrial] = []
        leaves = 0
        for fold in range(count):
            report("cross-validating", fold / count)
            training = table.take(folds != fold)
            held = table.take(folds == fold)
            try:
                predictor = self._quietly_learned(training)
            except DataError as error:
                raise DataError(f"in fold {fold + 1} of {count}, {error}") from None
            leaves += predictor.n_leaves
            if isinstance(predictor, Ensemble):
                trials.append(EnsembleTrial.of(predictor, held, training.plain_answer()))
            else:
                trials.append(Trial.of(predictor, held, training.plain_answer()))
        return CrossValidation(
            **vars(Estimate.of(trials, self.positive)),
            folds=count,
            manner=self.splitter.describe(table),
            mean_leaves=leaves / count,
        )

    def trial(self, training: Table, held: Table) -> Trial:
        """Learn a single tree from `training`, and answer the `held` rows."""
        return Trial.of(self._quietly_learned(training).trees[0], held, training.plain_answer())

    def _quietly_learned(self, training: Table) -> Predictor:
        with unwatched():
            return self.learn(training, scored=False).saved.predictor
