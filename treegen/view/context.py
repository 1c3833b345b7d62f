"""What every format that is not code is made from, and the wording that several of them share."""

from typing import NamedTuple

from treegen._util.errors import counted
from treegen.codegen.language import Request
from treegen.model.describe import LARGEST_COUNT, weight_text
from treegen.model.model_data import ModelData
from treegen.model.serialize.write import to_json
from treegen.model.tree import Tree
from treegen.view.ensemble import shown_trees

FALLBACK_NOTE = "* also takes missing values, and categories that no example had at that test"
PROBABILITY_NOTE = "a percentage is the probability of that answer, which also draws on the rows of other leaves"


class RenderContext(NamedTuple):
    """`request` is how the report's code is generated. Pictures fold below `depth`. `colour` is for a terminal.

    Of an ensemble, the tree with `tree_number` is shown.
    """

    saved: ModelData
    request: Request
    depth: int | None = None
    colour: bool = False
    tree_number: int = 1

    @property
    def shown(self) -> ModelData:
        return next(shown_trees(self.saved, [self.tree_number]))


def json_text(context: RenderContext) -> str:
    return to_json(context.saved)


def size_text(tree: Tree, weight: float, *, weight_prefix: str = "weight") -> str:
    """`120 rows`, or `weight 7.5` where the rows were weighted."""
    if tree.schema.weight or weight % 1 or weight >= LARGEST_COUNT:
        return f"{weight_prefix} {weight_text(weight)}"
    return counted(weight, "row")
