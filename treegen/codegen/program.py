"""The immutable form between a model and source text. It holds all that an emitter needs to know of the trees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

from treegen._util.arrays import Floats
from treegen._util.jit import without_loading_numba
from treegen.codegen.lower import FunctionShape, Op, Steps, lower
from treegen.codegen.predicate import Predicate, Relation, predicates_in, relations_in
from treegen.data.column import CodeColumn, Kind
from treegen.data.schema import Schema
from treegen.model.ensemble import Ensemble
from treegen.model.tree import Tree
from treegen.prune.simplify import by_leaf_number, by_shares, by_values, without_idle_tests

#: What a public function of a single tree returns.
Result = Literal["answer", "proba", "leaf"]
#: For each, the words of that function's name, and those with which its parts start.
FUNCTION_WORDS: Mapping[Result, tuple[str, str]] = {
    "answer": ("predict", "part"),
    "proba": ("predict_proba", "proba_part"),
    "leaf": ("predict_leaf", "leaf_part"),
}


@dataclass(frozen=True, eq=False)
class Routine:
    """A simplified `tree` as `functions`, the entry first. There are none if the tree is to be written as a table.

    A return names a leaf of the tree, and `counts` has the training rows behind it.
    """

    tree: Tree
    functions: tuple[Steps, ...]
    counts: Floats


class CategoryUse(NamedTuple):
    """A test for categories in the condition of an `if` or `elif`, which is `level` blocks deep."""

    predicate: Predicate
    op: Op
    level: int


@dataclass(frozen=True, eq=False)
class Program:
    """What generated code does, in no particular language."""

    #: Returns the prediction of a single tree.
    answers: Routine | None
    #: Returns a position in `shares`, if probabilities were asked for.
    probabilities: Routine | None
    #: Returns the number of the leaf, if that was asked for.
    leaves: Routine | None
    #: Each tree of an ensemble. It returns a leaf's value or, if that is several numbers, its position in `shares`.
    trees: tuple[Routine, ...]
    #: The distinct rows of class probabilities.
    shares: tuple[tuple[float, ...], ...]
    #: The positions of the inputs that some routine tests, perhaps through a formula, and their kinds.
    tested: frozenset[int]
    tested_kinds: frozenset[Kind]
    #: The positions of the derived columns that some routine tests.
    derived: tuple[int, ...]
    #: One of the inputs that holds categories as numbers, if any does. All such columns of a model are read alike.
    code_column: CodeColumn | None
    relations: frozenset[Relation]
    #: In the order in which they are written.
    category_uses: tuple[CategoryUse, ...]

    @property
    def tests_numbers(self) -> bool:
        return "number" in self.tested_kinds

    @property
    def tests_dates(self) -> bool:
        return "date" in self.tested_kinds

    @property
    def tests_times(self) -> bool:
        return "time" in self.tested_kinds

    @property
    def tests_ordered(self) -> bool:
        """Whether it tests a number, a date or a time."""
        return bool(self.tested_kinds - {"category"})

    @property
    def tests_categories(self) -> bool:
        return "category" in self.tested_kinds

    @property
    def tests_known(self) -> bool:
        """Whether some test asks only if a number is there."""
        return "known" in self.relations


def lower_program(tree: Tree, shapes: Mapping[Result, FunctionShape | None]) -> Program:
    """For each result that is wanted, simplify the tree and cut it into functions of that shape.

    Without a shape, it is left whole for a table.
    """
    answers = _routine(without_idle_tests(tree), shapes["answer"], first_site=0)
    probabilities = None
    shares = []
    if "proba" in shapes:
        by_row, distinct = by_shares(tree)
        probabilities = _routine(by_row, shapes["proba"], first_site=len(answers.tree))
        shares = distinct.tolist()
    leaves = None
    if "leaf" in shapes:
        leaves = _routine(by_leaf_number(tree), shapes["leaf"], first_site=2 * len(tree))
    return _program(tree.schema, answers=answers, probabilities=probabilities, leaves=leaves, shares=shares)


@without_loading_numba()
def lower_ensemble(ensemble: Ensemble, shape: FunctionShape | None) -> Program:
    """The same for each tree of an ensemble. Without a shape, they are left just as they are."""
    trees = ensemble.trees
    if shape is None:
        return _program(ensemble.schema, trees=[Routine(tree, (), tree.counts) for tree in trees])
    shares = []
    if ensemble.leaf_width > 1:
        trees, distinct = by_values(trees)
        shares = distinct.tolist()
    first_sites = accumulate(map(len, trees), initial=0)
    routines = [_routine(without_idle_tests(tree), shape, site) for tree, site in zip(trees, first_sites, strict=False)]
    return _program(ensemble.schema, trees=routines, shares=shares)


def _program(
    schema: Schema,
    *,
    answers: Routine | None = None,
    probabilities: Routine | None = None,
    leaves: Routine | None = None,
    trees: Sequence[Routine] = (),
    shares: Sequence[Sequence[float]] = (),
) -> Program:
    routines = [routine for routine in (answers, probabilities, leaves, *trees) if routine is not None]
    features = {column for routine in routines for column in routine.tree.tested.tolist()}
    tested = frozenset(schema.inputs_of(features))
    columns = [schema.columns[column] for column in sorted(tested)]
    relations = frozenset(relation for routine in routines for relation in relations_in(routine.tree))
    return Program(
        answers=answers,
        probabilities=probabilities,
        leaves=leaves,
        trees=tuple(trees),
        shares=tuple(map(tuple, shares)),
        tested=tested,
        tested_kinds=frozenset(column.input_kind for column in columns),
        derived=tuple(sorted(features.intersection(schema.derived))),
        code_column=next((column for column in columns if isinstance(column, CodeColumn)), None),
        relations=relations,
        category_uses=tuple(_category_uses(routines)) if "in" in relations else (),
    )


def _routine(tree: Tree, shape: FunctionShape | None, first_site: int) -> Routine:
    """A tree that tests nothing needs no table, and is always a function."""
    if shape is None and len(tree) > 1:
        return Routine(tree, (), tree.counts)
    functions, counts = lower(tree, shape or FunctionShape(), first_site)
    return Routine(tree, functions, counts)


def _category_uses(routines: list[Routine]) -> Iterator[CategoryUse]:
    for routine in routines:
        for steps in routine.functions:
            for op, level, condition, _ in steps:
                if condition and op in ("if", "elif"):
                    for predicate in predicates_in(condition):
                        if predicate.relation == "in":
                            yield CategoryUse(predicate, op, level)
