"""Compares what generated code answers with what the model does. There is no tolerance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from treegen._util.errors import OptionError, counted, suggestion
from treegen.codegen.c.numbers import NUMBERS
from treegen.codegen.language import Request
from treegen.codegen.sql.emitter import Sql
from treegen.formats import find_format, languages
from treegen.io.conform import Inputs
from treegen.model.route import route
from treegen.verify.engines import run_sql
from treegen.verify.probes import Probes, derive
from treegen.verify.programs import Answer, run_program


@dataclass(frozen=True)
class Verdict:
    """True if the code agreed on every row. The leaves that were not covered cannot be reached by any input."""

    language: str
    rows: int
    leaves_covered: int
    leaves: int
    disagreements: int
    first_disagreement: str | None

    def __bool__(self) -> bool:
        return not self.disagreements

    def __str__(self) -> str:
        cover = f"{counted(self.rows, 'row')}, covering {self.leaves_covered:,} of {counted(self.leaves, 'leaf')}"
        if self:
            return f"{self.language} agrees with the model on all {cover}"
        return (
            f"{self.language} disagrees with the model on {self.disagreements:,} of {cover}\n{self.first_disagreement}"
        )


def verify(format: str, request: Request, inputs: Inputs | None, alter: Callable[[str], str] = str) -> Verdict:
    """`alter` may change the source before it is run, which shows that faults are caught."""
    if format not in languages():
        raise OptionError(f"{format!r} is no language to verify; {suggestion(str(format), languages())}")
    tree = request.tree
    probes = derive(tree, inputs, NUMBERS[request.number], proba=request.proba)
    if format == "sql":
        sql = Sql(replace(request, sql_table=request.sql_table and "treegen_probes"))
        probes = _in_whole_seconds(probes)
        format = f"sql ({sql.dialect.name})"
        found = run_sql(sql, alter(sql.render()), probes, _as_typed(sql, inputs))
    else:
        language = find_format(format).load()(request)
        found = run_program(language, alter(language.render()), probes)

    leaves = route(tree, probes.for_model(), len(probes.cells)).tolist()
    names, shares = tree.schema.class_names, tree.shares() if request.proba else np.zeros((len(tree), 0))
    answers: dict[int, Answer] = {
        leaf: (names[tree.output[leaf]] if names else float(tree.output[leaf]), *shares[leaf].tolist())
        for leaf in set(leaves)
    }
    pairs = list(zip_longest(map(answers.get, leaves), found[: len(leaves)]))
    wrong, first = [row for row, (wanted, given) in enumerate(pairs) if wanted != given], None
    if wrong:
        row = wrong[0]
        values = {
            column.name: probes.values(place)[row : row + 1].tolist()[0] for place, column in enumerate(probes.columns)
        }
        source = f"data row {row + 1}" if inputs and row < inputs.rows else "an input derived from the tree"
        model, code = (", ".join(map(repr, answer or ["nothing"])) for answer in pairs[row])
        first = f"first on {source}: {values}\nthe model gives {model}, and the code {code}"
    return Verdict(format, len(leaves), len(answers), tree.n_leaves, len(wrong), first)


def _as_typed(sql: Sql, inputs: Inputs | None) -> dict[str, list[str]]:
    """The numbers and dates of a text file as an import would have them, for a SELECT that is to read those."""
    if not (sql.table and inputs and inputs.raw and inputs.raw.dialect.get("format") == "text"):
        return {}
    texts = {column.name: inputs.cells(column) for column in sql.tested if column.is_ordered}
    return {name: [cells.values[code] for code in cells.codes.tolist()] for name, cells in texts.items() if cells}


def _in_whole_seconds(probes: Probes) -> Probes:
    """Not every float is a date in SQL, so use the seconds beside each value, in years of four digits."""
    dated = np.array([column.kind == "date" for column in probes.columns], np.bool_)
    if not dated.any():
        return probes
    seconds = np.clip(probes.cells, -100_000, 1_000_000) * 86_400
    cells = [np.where(dated, (np.rint(seconds) + shift) / 86_400, probes.cells) for shift in (0, -1, 1)]
    return replace(probes, cells=np.concatenate(cells))
