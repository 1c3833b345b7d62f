"""What can be wrong with a table of rules: they disagree, leave inputs out, or never apply."""

from dataclasses import replace
from itertools import accumulate

from treegen._util.errors import DataError, counted, show
from treegen.exact.bitsets import members_of
from treegen.exact.rule_growth import greedy_nodes
from treegen.exact.rule_index import ANY, RankBox, RankedRules, RuleIndex
from treegen.exact.rule_problem import RuleProblem
from treegen.model.describe import alternatives

#: The work for showing that the rules cover every input: a few seconds.
_MAX_COVERAGE_STEPS = 20_000_000
#: Once a gap is found, or if a default fills them, more work only lengthens a message.
_MAX_LISTING_STEPS = _MAX_COVERAGE_STEPS // 10
#: The search for gaps stops beyond this many, of which a message lists only the largest.
_MAX_GAPS = 1_000

#: These three keep messages readable: the notes on hidden rules, the values shown of a column, and a list of gaps.
_MAX_HIDDEN_RULE_NOTES = 12
_MAX_VALUES_SHOWN = 6
_MAX_LIST_CHARACTERS = 1_500

#: The labels by which the search for gaps tells the rules from the default.
_COVERED = 0
_UNCOVERED = 1


def refuse_conflicts(rules: RankedRules, index: RuleIndex) -> None:
    """Stop at the first rule that overlaps an earlier one with another label."""
    for rule, ranks in enumerate(index.rule_ranks[: len(rules)]):
        earlier = (1 << rule) - 1
        conflicting = earlier & ~index.with_label[index.labels[rule]]
        for column, rank in enumerate(ranks):
            if rank != ANY:
                conflicting &= index.matching_one_of(column, 1 << rank)
        if conflicting:
            raise _conflict_error(rules, next(members_of(conflicting)), rule)


def _conflict_error(rules: RankedRules, earlier: int, later: int) -> DataError:
    """Names both rules, and an input that fits both: it has the ranks that either names, and otherwise the first."""
    table = rules.table
    named_ranks = rules.ranks[:, [earlier, later]].max(axis=1).tolist()
    shared_input = tuple(1 if rank == ANY else 1 << rank for rank in named_ranks)
    one, other = (f"{table.locate(rule)} gives {show(table.label_text(rule))}" for rule in (earlier, later))
    return DataError(
        f"{table.origin}: {one} and {other}, but both fit {_describe_box(rules, shared_input)}; "
        "correct one of them, or give --first-match to let the earlier rule decide"
    )


def hidden_rule_notes(rules: RankedRules, index: RuleIndex) -> list[str]:
    """Notes on the first few rules that lie wholly within an earlier one."""
    table = rules.table
    notes = []
    for rule, ranks in enumerate(index.rule_ranks[: len(rules)]):
        containing = (1 << rule) - 1
        for column, rank in enumerate(ranks):
            if rank == ANY:
                containing &= ~index.naming[column]
            else:
                containing &= index.matching_one_of(column, 1 << rank)
        if containing:
            earlier = next(members_of(containing))
            notes.append(f"{table.locate(rule)} never applies, since {table.locate(earlier)} fits first")
            if len(notes) == _MAX_HIDDEN_RULE_NOTES:
                break
    return notes


def check_coverage(rules: RankedRules, default: str | None) -> list[str]:
    """A note on the inputs that get the default, if there are any. Without a default, such inputs are an error."""
    origin = rules.table.origin
    gaps, complete = _find_gaps(rules, has_default=default is not None)
    if not gaps:
        if not complete and default is None:
            raise DataError(
                f"{origin}: the rules overlap too much to check that they cover every input; give --default LABEL"
            )
        return []
    amount = f"{sum(map(rules.count_inputs, gaps)):,} of {counted(rules.count_inputs(rules.domain), 'input')}"
    if not complete:
        amount = f"at least {amount}"
    listed = _list_gaps(rules, gaps, complete)
    if default is None:
        raise DataError(f"{origin}: no rule covers {amount}: {listed}; add rules for them, or give --default LABEL")
    return [f"no rule covers {amount}, which get the default {show(default)}: {listed}"]


def _find_gaps(rules: RankedRules, *, has_default: bool) -> tuple[list[RankBox], bool]:
    """Disjoint boxes of inputs that no rule covers, and whether those are all.

    They are the leaves for the default in a tree in which all rules have one label and the default has another.
    """
    index = RuleIndex(rules, [_COVERED] * len(rules) + [_UNCOVERED], rules.domain, first_match=False)
    problem = RuleProblem(index)
    gaps = []
    for test, live, box in greedy_nodes(problem, problem.count_cost):
        if test is None and index.first_label(live) == _UNCOVERED:
            gaps.append(box)
        max_steps = _MAX_LISTING_STEPS if gaps or has_default else _MAX_COVERAGE_STEPS
        if problem.steps > max_steps or len(gaps) > _MAX_GAPS:
            return gaps, False
    return gaps, True


def _list_gaps(rules: RankedRules, gaps: list[RankBox], complete: bool) -> str:
    """As many of the largest gaps as fit in a message, and at least one."""
    texts = [_describe_box(rules, gap) for gap in sorted(gaps, key=rules.count_inputs, reverse=True)]
    n_fitting = sum(length <= _MAX_LIST_CHARACTERS for length in accumulate(map(len, texts)))
    shown = texts[: max(n_fitting, 1)]
    listed = "; ".join(shown)
    if len(shown) < len(gaps) or not complete:
        listed += " and more"
    return listed


def _describe_box(rules: RankedRules, box: RankBox) -> str:
    """The columns in which a box has only some of the values, with those values."""
    parts = []
    for position, column in enumerate(rules.table.schema.columns):
        if box[position] != rules.domain[position]:
            texts = tuple(column.show(rules.distinct[position][rank]) for rank in members_of(box[position]))
            # `alternatives` lists categories, so numbers are handed to it as such.
            listed = alternatives(replace(column, categories=texts), range(len(texts)), _MAX_VALUES_SHOWN)
            parts.append(f"{column.name} = {listed}")
    return f"({', '.join(parts)})" if parts else "every input"
