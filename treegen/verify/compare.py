"""Compares what generated code answers with what the model does. There is no tolerance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from treegen._util.errors import OptionError, counted, suggestion
from treegen.codegen.c.numbers import NUMBERS
from treegen.codegen.language import Request
from treegen.codegen.sql.emitter import Sql
from treegen.data.column import DateColumn
from treegen.formats import find_format, languages
from treegen.io.conform import Inputs
from treegen.model.route import route
from treegen.verify.engines import PROBE_TABLE, run_sql
from treegen.verify.probes import Probes, derive
from treegen.verify.programs import Answer, run_program

_SECONDS_PER_DAY = 86_400
#: Days since 1970 in about the years 1700 to 4700, which every SQL engine takes as dates.
_FIRST_DAY = -100_000
_LAST_DAY = 1_000_000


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
    """Run the code in this language on the `inputs` and on rows derived from the tree, and compare with the model.

    `alter` may change the source before it is run, which shows that faults are caught.
    """
    if format not in languages():
        raise OptionError(f"{format!r} is no language to verify; {suggestion(str(format), languages())}")
    probes = derive(request.tree, inputs, NUMBERS[request.number], proba=request.proba)
    emitter = find_format(format).load()
    if issubclass(emitter, Sql):
        sql = emitter(replace(request, sql_table=request.sql_table and PROBE_TABLE))
        language = f"{format} ({sql.dialect.name})"
        probes = _in_whole_seconds(probes)
        answers = run_sql(sql, alter(sql.render()), probes, _original_texts(sql, inputs))
    else:
        program = emitter(request)
        language = format
        answers = run_program(program, alter(program.render()), probes)
    return _compare(language, request, probes, answers, n_data_rows=inputs.rows if inputs else 0)


def _compare(language: str, request: Request, probes: Probes, answers: list[Answer], n_data_rows: int) -> Verdict:
    """A row that the code gave no answer for is a disagreement. The first `n_data_rows` probes are the user's."""
    tree = request.tree
    leaves = route(tree, probes.for_model(), len(probes.cells)).tolist()
    expected = _model_answers(request, set(leaves))
    pairs = list(zip_longest(map(expected.get, leaves), answers[: len(leaves)]))
    wrong_rows = [row for row, (of_model, of_code) in enumerate(pairs) if of_model != of_code]
    first_disagreement = None
    if wrong_rows:
        row = wrong_rows[0]
        of_model, of_code = pairs[row]
        source = f"data row {row + 1}" if row < n_data_rows else "an input derived from the tree"
        first_disagreement = (
            f"first on {source}: {probes.row(row)}\n"
            f"the model gives {_answer_text(of_model)}, and the code {_answer_text(of_code)}"
        )
    return Verdict(
        language=language,
        rows=len(leaves),
        leaves_covered=len(expected),
        leaves=tree.n_leaves,
        disagreements=len(wrong_rows),
        first_disagreement=first_disagreement,
    )


def _model_answers(request: Request, leaves: set[int]) -> dict[int, Answer]:
    """What the code must answer at each of these leaves."""
    tree = request.tree
    names = tree.schema.class_names
    shares = tree.shares() if request.proba else np.zeros((len(tree), 0))
    answers: dict[int, Answer] = {}
    for leaf in leaves:
        output = names[tree.output[leaf]] if names else float(tree.output[leaf])
        answers[leaf] = (output, *shares[leaf].tolist())
    return answers


def _answer_text(answer: Answer | None) -> str:
    return ", ".join(map(repr, answer or ["nothing"]))


def _original_texts(sql: Sql, inputs: Inputs | None) -> dict[str, list[str]]:
    """The numbers and dates of a text file as an import would have them, for a SELECT that is to read those."""
    if not (sql.table and inputs and inputs.raw and inputs.raw.source_facts.get("format") == "text"):
        return {}
    texts = {column.name: inputs.cells(column) for column in sql.tested if column.is_ordered}
    return {name: [cells.values[code] for code in cells.codes.tolist()] for name, cells in texts.items() if cells}


def _in_whole_seconds(probes: Probes) -> Probes:
    """Not every float is a date in SQL, so use the nearest second to each value, and the seconds on either side."""
    is_date = np.array([isinstance(column, DateColumn) for column in probes.columns], np.bool_)
    if not is_date.any():
        return probes
    seconds = np.rint(np.clip(probes.cells, _FIRST_DAY, _LAST_DAY) * _SECONDS_PER_DAY)
    cells = [np.where(is_date, (seconds + shift) / _SECONDS_PER_DAY, probes.cells) for shift in (0, -1, 1)]
    return replace(probes, cells=np.concatenate(cells))
