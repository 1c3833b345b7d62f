"""The tree as a picture that needs no other program."""

from treegen.codegen.layout import environment
from treegen.view.context import RenderContext
from treegen.view.diagram.nodes import FoldLimits, tree_view
from treegen.view.diagram.picture import draw_tree

#: A tree that must be folded anyway is folded to fit a page.
_LIMITS = FoldLimits(leaves=32, ends=20)


def svg_text(context: RenderContext) -> str:
    view = tree_view(context.shown, context.depth, _LIMITS)
    template = environment().get_template("views/tree.svg.jinja")
    return template.render(view=view, picture=draw_tree(view), px=_pixels)


def _pixels(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
