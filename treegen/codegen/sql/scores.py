"""An ensemble in SQL: a sum of CASEs for each score, and the expressions that make the results of those."""

from collections.abc import Callable
from typing import NamedTuple

from treegen._util.errors import OutputError
from treegen._util.jit import without_loading_numba
from treegen.codegen.sql.clauses import ResultColumn
from treegen.codegen.sql.dialects import SqlDialect
from treegen.codegen.sums import Sums
from treegen.model.ensemble import Ensemble
from treegen.model.tree import Tree

#: PostgreSQL stops where `exp` overflows or underflows. A probability is far beyond rounding by then.
_LARGEST_EXPONENT = 700


class Score(NamedTuple):
    """The `base` and the `terms` are added in order."""

    alias: str
    base: str
    terms: list[ResultColumn]


class Result(NamedTuple):
    """A column of the query's result, made from the aliases of the scores.

    It uses a model's only score just once, so that the sum itself can stand between `before` and `after`.
    """

    alias: str
    expression: str
    before: str = ""
    after: str = ""


class ScoredQuery(NamedTuple):
    """`divisor` is empty where the scores are plain sums."""

    scores: list[Score]
    divisor: str
    results: list[Result]


@without_loading_numba()
def scored_query(
    ensemble: Ensemble,
    dialect: SqlDialect,
    *,
    score_aliases: list[str],
    result_aliases: list[str],
    label: Callable[[float], str],
    term: Callable[[Tree], ResultColumn],
) -> ScoredQuery:
    """`result_aliases` name the prediction, and then any probabilities. `label` spells a class, and `term` a tree."""
    _check_limits(ensemble, dialect)
    bound = dialect.number(float(_LARGEST_EXPONENT))
    clamped = f"exp({dialect.greatest}({dialect.least}({{}}, {bound}), -{bound}))"
    sums = Sums(ensemble, "exp({})" if ensemble.link.name == "exp" else clamped, "floor({})", dialect.number)
    scores = [Score(alias, base, []) for alias, base in zip(score_aliases, sums.base, strict=True)]
    for tree, first in zip(ensemble.trees, ensemble.first_score, strict=True):
        for position, values in enumerate(tree.value.T, first):
            if values[tree.is_leaf].any() or not sums.has_vectors:
                scores[position].terms.append(term(tree.with_outputs(values) if sums.has_vectors else tree))

    one = dialect.number(1.0)
    if sums.picks_highest:
        prediction, *probabilities = result_aliases
        cases = " ".join(f"WHEN {score} THEN {label(position)}" for position, score in enumerate(score_aliases))
        results = [Result(prediction, f"CASE {dialect.greatest}({', '.join(score_aliases)}) {cases} END")]
        scaled = [sums.scaled(score, position) for position, score in enumerate(score_aliases)]
        operands = [
            value if value == score else f"({value})" for value, score in zip(scaled, score_aliases, strict=True)
        ]
        for alias, own in zip(probabilities, operands, strict=False):
            powers = (one if other == own else sums.exp(f"{other} - {own}") for other in operands)
            expression = f"{one} / ({' + '.join(powers)})" if sums.is_softmax else sums.linked(own, is_scaled=True)
            results.append(Result(alias, expression))
        return ScoredQuery(scores, sums.divisor, results)

    # The first NUL marks the place of the score, since no text of the user's comes before that.
    linked = sums.linked("\0")
    forms = [linked]
    if ensemble.schema.classes:
        forms = [f"CASE WHEN \0 > {sums.even_score} THEN {label(1)} ELSE {label(0)} END", f"{one} - {linked}", linked]
    results = []
    for alias, form in zip(result_aliases, forms, strict=False):
        before, _, after = form.partition("\0")
        results.append(Result(alias, before + score_aliases[0] + after, before, after))
    return ScoredQuery(scores, sums.divisor, results)


def _check_limits(ensemble: Ensemble, dialect: SqlDialect) -> None:
    trees = max(map(ensemble.first_score.count, set(ensemble.first_score)))
    if trees > dialect.most_trees:
        each = " for each class" if ensemble.n_scores > ensemble.leaf_width else ""
        raise OutputError(
            f"{dialect.name} can add up {dialect.most_trees:,} trees, and this model has {trees:,}{each}; "
            "train fewer, or use another --dialect or language"
        )
    if dialect.most_arguments and ensemble.n_scores > dialect.most_arguments:
        raise OutputError(
            f"{dialect.name} can compare {dialect.most_arguments} classes, and this model has {ensemble.n_scores:,}; "
            "use another --dialect or language"
        )
