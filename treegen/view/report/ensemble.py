"""The HTML report of an ensemble: the columns that matter, what each adds to a row's answer, and any one tree."""

from dataclasses import replace
from typing import Any

from treegen._util.errors import OutputError
from treegen._util.jit import without_loading_numba
from treegen.codegen.layout import environment
from treegen.model.describe import printable
from treegen.model.ensemble import Ensemble
from treegen.model.tree import Tree
from treegen.view.context import FALLBACK_NOTE, RenderContext
from treegen.view.diagram.nodes import TreeView, tree_view
from treegen.view.ensemble import ROUNDED_NOTE, answer_rule, columns_by_importance, ensemble_size, shown_trees
from treegen.view.knowledge import knowledge_notes
from treegen.view.report.cards import box_width, initial_depth, node_data, short_titles
from treegen.view.report.chart import chart
from treegen.view.report.code import ALL_LANGUAGES_UP_TO, javascript, leaf_code, sources
from treegen.view.report.form import form_data
from treegen.view.report.probability_charts import probability_charts
from treegen.view.report.scores import headline, score_sections
from treegen.view.text.scores import MOST_COLUMNS

#: The page holds every tree and its code, at up to a kilobyte a leaf.
_MOST_LEAVES = 100_000


@without_loading_numba()
def ensemble_html(context: RenderContext, ensemble: Ensemble) -> str:
    if ensemble.n_leaves > _MOST_LEAVES:
        raise OutputError(
            f"the report holds {_MOST_LEAVES:,} leaves, and this model has {ensemble.n_leaves:,}; "
            "use --emit text, or draw one tree with --emit svg --tree N"
        )
    schema = ensemble.schema
    views = list(map(tree_view, shown_trees(context.saved, range(1, len(ensemble.trees) + 1))))
    every_node = [node for view in views for node in view.nodes]
    trees = [
        _tree_data(tree, view, first, context.depth)
        for tree, view, first in zip(ensemble.trees, views, ensemble.first_score, strict=True)
    ]
    names = [printable(column.name) for column in schema.columns]
    ranked = columns_by_importance(ensemble)
    code = sources(context.request)
    with_probabilities = replace(context.request, proba=bool(schema.classes))
    is_number = schema.regression and not ensemble.link.uses_exp
    saved = context.saved
    positive = None if saved.positive is None else printable(schema.class_names[saved.positive])
    data = {
        "trees": trees,
        "shown": context.tree_number - 1,
        "card": box_width(every_node),
        "short": short_titles(every_node),
        "columns": names,
        "classes": list(map(printable, schema.class_names)),
        "isNumber": is_number,
        "unit": (ensemble.link.slope / (schema.target_scale or 1) if is_number else 1) / ensemble.divisor,
        "form": form_data(ensemble, ranked),
        "sources": code,
    }
    template = environment().get_template("views/ensemble.html.jinja")
    return template.render(
        title=printable(schema.target),
        size=ensemble_size(ensemble),
        rule=answer_rule(ensemble),
        knowledge=knowledge_notes(saved),
        tree_count=len(trees),
        fallback_note=f"{FALLBACK_NOTE}; {ROUNDED_NOTE}" if ensemble.is_imported else FALLBACK_NOTE,
        headline=headline(saved),
        sections=score_sections(saved),
        probability_charts=probability_charts(saved.record.probability_curves),
        positive=positive,
        has_classes=bool(schema.classes),
        byte_chart=saved.record.byte_curve and chart(saved.record.byte_curve, positive),
        data=data,
        answer_code=javascript(with_probabilities),
        leaf_code=leaf_code(ensemble, context.saved.name),
        languages=list(code),
        more_languages=ensemble.n_leaves > ALL_LANGUAGES_UP_TO,
        importances=[(names[each], ensemble.importances[each]) for each in ranked[:MOST_COLUMNS]],
        more_columns=len(ranked) - MOST_COLUMNS,
        untested=len(schema.inputs) - len(schema.inputs_of(ranked)),
    )


def _tree_data(tree: Tree, view: TreeView, first_score: int, depth: int | None) -> dict[str, Any]:
    """What ensemble.js needs to draw a tree, and to follow a row's value down it."""
    return {
        "title": f"{view.title} ({view.subtitle})",
        "legend": view.legend,
        "nodes": [node_data(tree, node) for node in view.nodes],
        "depth": initial_depth(tree, depth),
        "score": first_score,
        "columns": tree.column.tolist(),
        "values": tree.value.tolist(),
    }
