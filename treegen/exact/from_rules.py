"""From a table of rules to the tree that honours each of them on every input."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Array
from treegen._util.errors import DataError
from treegen.data.column import Column
from treegen.data.table import Table
from treegen.exact.from_examples import Examples
from treegen.exact.ranked_tree import Fork, Leaf, members_of, tree_of
from treegen.exact.rule_checks import Rules, gaps, hidden_rules, refuse_conflicts
from treegen.exact.rule_problem import ANY, Rulebook, halves
from treegen.exact.shortest import Plan, Proof, shortest
from treegen.io.infer.default_label import with_label
from treegen.io.infer.rule_cells import is_two_valued
from treegen.model.tree import Tree
from treegen.options import Ruling
from treegen.prune.simplify import without_idle_tests

MOST_RULES, MOST_COLUMNS, MOST_LEAVES, MOST_INPUTS = 10_000, 200, 10_000, 1e150
_MOST_STEPS, _FEW_INPUTS = 40_000_000, 40_000
_GLANCE = 0.03  # the effort that a table of few inputs gets unasked


class Ruled(NamedTuple):
    """`notes` list the inputs that get the default, and the rules that never apply."""

    tree: Tree
    proof: Proof | None
    notes: list[str]


def tree_for_rules(table: Table, ruling: Ruling, effort: float | None) -> Ruled:
    """With an `effort`, search for the shortest such tree.

    A value that no rule names fits only the cells that match any. Where order or a default gives that a meaning of its
    own, it is one more level, which the branch for missing and unknown values then takes.
    """
    _refuse_beyond(table, len(table), MOST_RULES, "rules")
    _refuse_beyond(table, len(table.values), MOST_COLUMNS, "columns")
    rules, schema, outputs = Rules.of(table), table.schema, table.labels
    _refuse_beyond(table, rules.inputs(rules.box), MOST_INPUTS, "combinations of values")
    if ruling.default is not None:
        schema, outputs = with_label(table, ruling.default)
    answers, labels = np.unique(outputs, return_inverse=True)

    def book_with(other_values: Callable[[Column], bool]) -> Rulebook:
        extra = (bool(ruling) and not column.is_ordered and other_values(column) for column in schema.columns)
        box = tuple(
            levels | own << len(values) for levels, own, values in zip(rules.box, extra, rules.distinct, strict=True)
        )
        return rules.book(labels.tolist(), box, agreeing=not ruling.first_match)

    book = book_with(lambda column: not is_two_valued(column))
    if not ruling.first_match:
        refuse_conflicts(rules, book)
    notes = [*gaps(rules, ruling.default), *(hidden_rules(rules, book) if ruling.first_match else ())]
    plan, reached = _greedy(table, book)
    if len(reached) < len(answers) and (wider := book_with(lambda column: True)).box != book.box:
        wider_plan, more = _greedy(table, wider)
        if more > reached:  # an answer is meant for a third value, so 0 and 1, say, are not all there is
            book, plan, reached = wider, wider_plan, more
    unreached = [row for row, label in enumerate(labels[: len(table)].tolist()) if label not in reached]
    notes += [
        f"no input gets the answer of {table.locate(row)}, since earlier rules fit first" for row in unreached[:1]
    ]

    proof = None
    if math.prod(levels.bit_length() for levels in book.box) <= _FEW_INPUTS:
        plan, proof = shortest(_as_examples(rules, book, plan), plan, max(effort or 0, _GLANCE))
    elif effort is not None:
        plan, proof = shortest(book, plan, effort)
    tree = without_idle_tests(tree_of(schema, rules.distinct, _nodes(rules, book, plan, answers)))
    return Ruled(tree, None if effort is None else proof, notes)


def _refuse_beyond(table: Table, count: int, most: float, noun: str) -> None:
    if count > most:
        raise DataError(f"{table.origin} has over {most:,g} {noun}, the limit for a rule table; split it")


def _greedy(table: Table, book: Rulebook) -> tuple[Plan, set[int]]:
    """The smaller of two greedy trees, and the labels that some input gets."""
    best, reached, slow = None, set(), False
    for cost in (book.count, book.entropy):
        plan: Plan = []
        book.steps, most = 0, len(best or ()) or 2 * MOST_LEAVES
        for test, (live, _), _ in book.grow(cost):
            reached.add(book.first_label(live))
            plan.append(test)
            if len(plan) >= most or (slow := book.steps > _MOST_STEPS):
                break
        else:
            best = plan
    if best is None:
        reason = "take too long to untangle" if slow else f"need over {MOST_LEAVES:,} leaves"
        raise DataError(
            f"{table.origin}: as a tree, these rules {reason}, since a tree must repeat a rule under each "
            "test that the rule does not care about; split the table by one of its columns, or use fewer rules"
        )
    return best, reached


def _as_examples(rules: Rules, book: Rulebook, greedy: Plan) -> Examples:
    """Every input that some rule covers. Single inputs give the search far better bounds than rules do."""
    varied = [column for column, levels in enumerate(book.box) if levels > 1]
    labels = np.full([1, *(book.box[column].bit_length() for column in varied)], -1, np.int16)
    for label, levels in zip(book.labels[::-1], book.rules[::-1], strict=True):
        labels[0, *(slice(None) if levels[column] == ANY else levels[column] for column in varied)] = label
    covered = np.nonzero(labels >= 0)
    cells = np.zeros((len(book.box), len(covered[0])), np.int64)
    cells[varied] = np.reshape(covered[1:], (len(varied), len(covered[0])))
    return Examples(
        cells, labels[covered].astype(np.int64), [len(values) + 1 for values in rules.distinct], book.ordered, greedy
    )


def _nodes(rules: Rules, book: Rulebook, plan: Plan, answers: Array) -> list[Fork | Leaf]:
    """A leaf counts the inputs that reach it. Missing values go with a level that no rule there names, if any."""
    nodes: list[Fork | Leaf] = []
    pending = [(book.everything, book.box)]
    for test in plan:
        fitting, box = pending.pop()
        live = book.state(fitting, box)[0]
        if test is None:
            nodes.append(Leaf(answers[book.first_label(live)], float(rules.inputs(box))))
            continue
        column, boxes = test[0], halves(box, test)
        sides, missing = [list(members_of(half[column])) for half in boxes], len(rules.distinct[column])
        unnamed = [side for side in sides if any(not book.at[column][level] & live for level in side)]
        if unnamed and not box[column] >> missing:
            unnamed[0].append(missing)
        nodes.append(Fork(column, *sides))
        pending += [(fitting & book.passing(column, half[column]), half) for half in reversed(boxes)]
    return nodes
