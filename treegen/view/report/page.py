"""The HTML report: one file that works offline and holds no training rows."""

from treegen.codegen.layout import environment
from treegen.model.describe import printable
from treegen.model.ensemble import Ensemble
from treegen.model.importance import importances, ranked_columns
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import tree_view
from treegen.view.report.cards import box_width, initial_depth, node_data, short_titles
from treegen.view.report.chart import chart
from treegen.view.report.code import ALL_LANGUAGES_UP_TO, leaf_code, sources
from treegen.view.report.ensemble import ensemble_html
from treegen.view.report.form import form_data
from treegen.view.report.probability_charts import probability_charts
from treegen.view.report.scores import headline, score_sections
from treegen.view.task_view import task_view
from treegen.view.text.scores import MOST_COLUMNS


def report_html(context: RenderContext) -> str:
    """The page, with its style sheet, its scripts and the `data` that they read."""
    saved = context.saved
    if isinstance(saved.predictor, Ensemble):
        return ensemble_html(context, saved.predictor)
    tree = saved.tree
    view = tree_view(saved)
    shares = saved.record.importances or importances(tree).tolist()
    ranked = sorted(ranked_columns(tree), key=lambda column: -shares[column])
    positive = None if saved.positive is None else printable(tree.schema.class_names[saved.positive])
    code = sources(context.request)
    data = {
        "nodes": [node_data(tree, node) for node in view.nodes],
        "card": box_width(view.nodes),
        "short": short_titles(view.nodes),
        "depth": initial_depth(tree, context.depth),
        "form": form_data(tree, ranked),
        "sources": code,
    }
    template = environment().get_template("views/report.html.jinja")
    return template.render(
        view=view,
        task=task_view(saved),
        data=data,
        answer_code=code["javascript"],
        leaf_code=leaf_code(tree, saved.name),
        languages=list(code),
        more_languages=tree.n_leaves > ALL_LANGUAGES_UP_TO,
        positive=positive,
        headline=headline(saved),
        sections=score_sections(saved),
        probability_charts=probability_charts(saved.record.probability_curves),
        importances=[(printable(tree.schema.columns[each].name), shares[each]) for each in ranked[:MOST_COLUMNS]],
        held_out_importances=saved.record.importances is not None,
        more_columns=len(ranked) - MOST_COLUMNS,
        untested=len(tree.schema.inputs) - len(tree.schema.inputs_of(ranked)),
        pruned=saved.record.validation is not None,
        chart=saved.record.curve and not saved.record.byte_curve and chart(saved.record.curve, positive),
        byte_chart=saved.record.byte_curve and chart(saved.record.byte_curve, positive),
        has_classes=task_view(saved).has_confusion_matrix,
    )
