"""Renders a model in the formats that were asked for."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treegen._util.errors import OptionError, counted, legible
from treegen._util.memory import uncollected
from treegen.codegen.language import Request
from treegen.data.notes import announce
from treegen.formats import Capability, find_format, refuse_unsupported
from treegen.model.ensemble import Predictor, single_tree
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.options import Emitting
from treegen.view.context import RenderContext

#: A tree counts as grown to purity if this share of its rows is in leaves of one class.
_MOSTLY = 0.5


@uncollected()
def render(
    saved: ModelData, outputs: Sequence[tuple[str, str | None]], options: Emitting, *, colour: bool = False
) -> list[str]:
    """The text of each output, which is a format and the path, if any, that it is meant for.

    With `colour`, the one without a path is for a terminal.
    """
    saved = replace(saved, name=options.name or saved.name)
    names = [name for name, _ in outputs]
    formats = [find_format(name) for name in names]
    request = request_for(saved, options, names)
    if options.proba:
        point_out_sure_leaves(saved)

    texts = []
    for format, (_, path) in zip(formats, outputs, strict=True):
        renderer = format.load()
        supported = replace(
            request,
            main=request.main and Capability.MAIN in format.capabilities,
            proba=request.proba and Capability.PROBA in format.capabilities,
        )
        if format.is_source:
            texts.append(renderer(replace(supported, header=_header_path(outputs, path))).render())
        else:
            context = RenderContext(saved, supported, options.draw_depth, colour and path is None, options.tree or 1)
            texts.append(renderer(context))
    return texts


def request_for(saved: ModelData, options: Emitting, names: list[str]) -> Request:
    """What to generate in the formats with these `names`, of which one must support each option."""
    refuse_unsupported(names, _capabilities_needed(options))
    check_proba(saved, options.proba)
    check_leaf(saved, options.leaf)
    _check_tree_number(saved.predictor, options.tree)
    return Request(
        saved.predictor,
        options.name or saved.name,
        main=options.main,
        proba=options.proba,
        leaf=options.leaf,
        dialect=options.dialect,
        sql_table=options.sql_table,
        number=options.number,
        table_layout=options.layout == "table",
        batch=options.batch,
    )


def _capabilities_needed(options: Emitting) -> Capability:
    needed = Capability.NONE
    if options.main:
        needed |= Capability.MAIN
    if options.leaf:
        needed |= Capability.LEAF
    if options.draw_depth is not None:
        needed |= Capability.DRAW_DEPTH
    if options.tree is not None:
        needed |= Capability.ONE_TREE
    if options.dialect or options.sql_table:
        needed |= Capability.SQL_OPTIONS
    if options.number != "double" or options.layout == "table" or options.batch:
        needed |= Capability.C_OPTIONS
    return needed


def check_proba(saved: ModelData, proba: bool) -> None:
    """Refuse probabilities from a regression tree."""
    if proba and saved.predictor.schema.regression:
        raise OptionError("probabilities need classes, but this model predicts a number; leave out --proba")


def point_out_sure_leaves(saved: ModelData) -> None:
    """The probabilities of a tree that was grown to purity say nothing of new rows."""
    tree = saved.predictor
    if isinstance(tree, Tree) and tree.n_leaves > 1 and not saved.record.curve:
        is_sure = tree.is_leaf & (tree.value.max(axis=1) == 1)
        if tree.weight[is_sure].sum() > _MOSTLY * tree.weight[0]:
            note = "most probabilities of this tree are 0 or 1, as those leaves have one class each"
            announce([f"{note}; to get ones that hold on new rows, build with -O --metric log-loss"])


def check_leaf(saved: ModelData, leaf: bool) -> None:
    if leaf:
        single_tree(saved.predictor, "--leaf", "treegen explain shows what each column adds to its answer")


def _check_tree_number(predictor: Predictor, number: int | None) -> None:
    if number is not None and number > len(predictor.trees):
        raise OptionError(f"there is no tree {number}: the model has {counted(len(predictor.trees), 'tree')}")


def _header_path(outputs: Sequence[tuple[str, str | None]], source: str | None) -> str | None:
    """How the source at this path includes its header, by preference one of its own name, if both are being written."""
    sources = [path for name, path in outputs if name == "c" and path]
    headers = [path for name, path in outputs if name == "h" and path]
    if not (source and sources and headers):
        return None
    header = max(headers, key=lambda path: Path(path).stem == Path(source).stem)
    relative = legible(os.path.relpath(header, os.path.dirname(source) or ".")).replace(os.sep, "/")
    if re.search(r'["\\]|\?\?', relative) or not relative.isprintable():
        raise OptionError(f"C cannot include a file named {relative!r}; choose a plainer name")
    return relative
