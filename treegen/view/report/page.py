"""The HTML report: one file that works offline and holds no training rows."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from treegen._util.errors import OutputError
from treegen.codegen.language import Request
from treegen.codegen.layout import environment
from treegen.formats import FORMATS, languages
from treegen.model.describe import printable
from treegen.model.importance import importances, ranked_columns
from treegen.model.model_data import ModelData
from treegen.model.tree import Tree
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import FoldLimits, NodeView, fitting_depth, tree_view
from treegen.view.diagram.text_fit import shortened, text_width
from treegen.view.report.chart import chart
from treegen.view.report.form import form_data
from treegen.view.report.scores import headline, score_sections
from treegen.view.task_view import task_view
from treegen.view.text.scores import MOST_COLUMNS

#: The page opens with as much of the tree as is legible without zooming: within these limits, and no deeper than that.
_INITIAL_LIMITS = FoldLimits(leaves=16, ends=12)
_INITIAL_DEPTH = 7
#: A tree with more leaves has code only in `_MAIN_LANGUAGES`, which keeps the file small.
_ALL_LANGUAGES_UP_TO = 2_000
_MAIN_LANGUAGES = ("c", "python", "javascript")

# A node's box in pixels. The font sizes are those of report.css.
_TITLE_FONT = 12.5
_DETAIL_FONT = 11
_WIDEST_TITLE = 210
_NARROWEST_TEXT = 96
_PADDING = 10
#: The widest text is nearly always among so many of the longest, and measuring all would be slow.
_MOST_MEASURED = 50


def report_html(context: RenderContext) -> str:
    """The page, with its style sheet, its scripts and the `data` that they read."""
    saved = context.saved
    tree = saved.tree
    view = tree_view(saved)
    shares = saved.record.importances or importances(tree).tolist()
    ranked = sorted(ranked_columns(tree), key=lambda column: -shares[column])
    positive = None if saved.positive is None else printable(tree.schema.class_names[saved.positive])
    is_large = tree.n_leaves > _ALL_LANGUAGES_UP_TO
    sources = _sources(context.request, _MAIN_LANGUAGES if is_large else [name for name in languages() if name != "h"])
    depth = context.depth
    if depth is None:
        depth = min(fitting_depth(tree, _INITIAL_LIMITS), _INITIAL_DEPTH)
    data = {
        "nodes": [_node_data(tree, node) for node in view.nodes],
        "card": _box_width(view.nodes),
        "short": _short_titles(view.nodes),
        "depth": depth,
        "form": form_data(tree, ranked),
        "sources": sources,
    }
    template = environment().get_template("views/report.html.jinja")
    return template.render(
        view=view,
        task=task_view(saved),
        data=data,
        answer_code=sources["javascript"],
        leaf_code=_leaf_code(saved),
        languages=list(sources),
        more_languages=is_large,
        positive=positive,
        headline=headline(saved),
        sections=score_sections(saved),
        importances=[(printable(tree.schema.columns[each].name), shares[each]) for each in ranked[:MOST_COLUMNS]],
        held_out_importances=saved.record.importances is not None,
        more_columns=len(ranked) - MOST_COLUMNS,
        untested=len(tree.schema.columns) - len(ranked),
        pruned=saved.record.validation is not None,
        chart=saved.record.curve and chart(saved.record.curve, positive),
    )


def _node_data(tree: Tree, node: NodeView) -> list[Any]:
    """A node as tree.js unpacks it. A list is much shorter in JSON than an object."""
    return [
        node.parent,
        node.edge,
        node.title,
        node.leaf,
        tree.leaves_below[node.node].item(),
        node.rows,
        node.detail,
        node.counts,
        node.colour,
        [[colour, round(share, 3)] for colour, share in node.bar],
    ]


def _box_width(nodes: list[NodeView]) -> int:
    """The one width of all boxes, which holds the widest title and the widest line of detail."""
    titles = _longest(node.title for node in nodes)
    details = _longest(node.detail for node in nodes)
    title_width = min(max(text_width(text, _TITLE_FONT, bold=True) for text in titles), _WIDEST_TITLE)
    detail_width = max(text_width(text, _DETAIL_FONT) for text in details)
    return round(max(_NARROWEST_TEXT, title_width, detail_width)) + 2 * _PADDING


def _longest(texts: Iterable[str]) -> list[str]:
    return heapq.nlargest(_MOST_MEASURED, sorted(set(texts)), key=len)


def _short_titles(nodes: list[NodeView]) -> dict[str, str]:
    """The short form of each title that does not fit its box."""
    titles = dict.fromkeys(node.title for node in nodes)
    fitted = {title: shortened(title, _WIDEST_TITLE, _TITLE_FONT) for title in titles}
    return {title: short for title, short in fitted.items() if short != title}


def _sources(request: Request, names: Iterable[str]) -> dict[str, str]:
    """The code in each of these languages, or the reason why there is none."""
    sources = {}
    for language in names:
        try:
            sources[language] = _emit(language, request)
        except OutputError as error:
            sources[language] = f"There is no code in this language: {error}."
    return sources


def _leaf_code(saved: ModelData) -> str:
    """JavaScript that returns the node at which a row ends: that of a regression tree whose outputs are the nodes."""
    tree = saved.tree
    regression_tree = replace(tree, schema=replace(tree.schema, classes=()))
    numbered = regression_tree.with_outputs(np.arange(len(tree), dtype=np.float64))
    return _emit("javascript", Request(numbered, saved.name))


def _emit(language: str, request: Request) -> str:
    return str(FORMATS[language].load()(request).render())
