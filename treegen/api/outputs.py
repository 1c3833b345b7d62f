"""Renders a model in the formats that were asked for."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treegen._util.errors import OptionError, legible
from treegen._util.memory import uncollected
from treegen.codegen.language import Request
from treegen.formats import find_format, languages
from treegen.model.model_data import ModelData
from treegen.options import Emitting
from treegen.view.context import RenderContext


@uncollected()
def render(
    saved: ModelData, outputs: Sequence[tuple[str, str | None]], options: Emitting, *, colour: bool = False
) -> list[str]:
    """The text of each output, which is a format and the path, if any, that it is meant for.

    With `colour`, the one without a path is for a terminal.
    """
    saved = replace(saved, name=options.name or saved.name)
    names = [name for name, _ in outputs]
    makers = [find_format(name).load() for name in names]
    if options.main and not any(getattr(maker, "has_main", False) for maker in makers):
        raise OptionError("--main needs C or Python source; add --emit c, or -o with a name that ends in .c or .py")
    request = request_for(saved, options, names)
    return [
        maker(replace(request, main=options.main and maker.has_main, header=_header(outputs, path))).render()
        if name in languages()
        else maker(RenderContext(saved, request, options.draw_depth, colour and path is None))
        for maker, (name, path) in zip(makers, outputs, strict=True)
    ]


def request_for(saved: ModelData, options: Emitting, names: list[str]) -> Request:
    """What to generate in the formats with these `names`, of which one must take each option."""
    if options.draw_depth is not None and not {"svg", "dot", "mermaid", "html"} & {*names}:
        raise OptionError("--draw-depth is for pictures; add --emit svg, or -o with a name that ends in .svg")
    if (options.dialect or options.sql_table) and not {"sql", "html"} & {*names}:
        raise OptionError("--dialect and --sql-table are for SQL; add --emit sql, or -o with a name that ends in .sql")
    if (options.number != "double" or options.layout == "table" or options.batch) and not {"c", "h", "html"} & {*names}:
        raise OptionError("--number, --layout and --batch are for C; add --emit c, or -o with a name that ends in .c")
    check_proba(saved, options.proba)
    name = options.name or saved.name
    return Request(
        saved.tree,
        name,
        proba=options.proba,
        dialect=options.dialect,
        sql_table=options.sql_table,
        number=options.number,
        table=options.layout == "table",
        batch=options.batch,
    )


def check_proba(saved: ModelData, proba: bool) -> None:
    if proba and saved.tree.schema.regression:
        raise OptionError("probabilities need classes, but this tree predicts a number; leave out --proba")


def _header(outputs: Sequence[tuple[str, str | None]], source: str | None) -> str | None:
    """How the source at this path includes its header, by preference one of its own name, if both are being written."""
    sources, headers = ([path for name, path in outputs if name == wanted and path] for wanted in ("c", "h"))
    if not (source and sources and headers):
        return None
    header = max(headers, key=lambda path: Path(path).stem == Path(source).stem)
    relative = legible(os.path.relpath(header, os.path.dirname(source) or ".")).replace(os.sep, "/")
    if re.search(r'["\\]|\?\?', relative) or not relative.isprintable():
        raise OptionError(f"C cannot include a file named {relative!r}; choose a plainer name")
    return relative
