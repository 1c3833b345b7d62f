"""What a format that is not code is made from."""

from typing import NamedTuple

from treegen.codegen.language import Request
from treegen.model.model_data import ModelData
from treegen.model.serialize.write import to_json

FALLBACK_NOTE = "* also takes missing values, and categories that no example had at that test"


class RenderContext(NamedTuple):
    """`code` is how the report's code is generated. Pictures fold below `depth`. `colour` is for a terminal."""

    saved: ModelData
    code: Request
    depth: int | None = None
    colour: bool = False


def json_text(subject: RenderContext) -> str:
    return to_json(subject.saved)
