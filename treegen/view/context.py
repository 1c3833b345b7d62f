"""What a format that is not code is made from."""

from typing import NamedTuple

from treegen.codegen.language import Request
from treegen.model.model_data import Saved
from treegen.model.serialize.write import to_json

FALLBACK_NOTE = "* also takes missing values, and categories that no example had at that test"


class Subject(NamedTuple):
    """`code` is how the report's code is generated. Pictures fold below `depth`. `colour` is for a terminal."""

    saved: Saved
    code: Request
    depth: int | None = None
    colour: bool = False


def json_text(subject: Subject) -> str:
    return to_json(subject.saved)
