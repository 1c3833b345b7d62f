"""The Jinja environment, and the two helpers with which templates lay out their lines."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from treegen.codegen.lower import Op

if TYPE_CHECKING:
    import jinja2

#: A step in a language's own words: its kind, indentation, code, and the text of a comment.
Line = tuple[Op, str, str, str]


class Function(NamedTuple):
    name: str
    lines: list[Line]

    @property
    def decides(self) -> bool:
        """Whether it looks at its input at all."""
        return len(self.lines) > 1


def steps(function: Function, base: str, remark: str, forms: Mapping[str, str], opening_remark: str = "") -> str:
    """The body of a function, indented by `base`. A loop in the template would take several times as long.

    `forms` says how each kind of step is written, and `remark` how a comment is; in both, @ stands for the step's own
    text. `opening_remark` is for a line that opens a block. A step without a form is left out.
    """

    @functools.cache
    def frame(op: Op, indent: str) -> list[str]:
        """What comes before and after the code, and before and after a comment."""
        form, comment = forms[op], remark if op == "return" else opening_remark or remark
        pieces = (base + indent + form).partition("@")[::2] + comment.partition("@")[::2]
        return [piece.replace("\n", "\n" + base + indent) for piece in pieces]

    text = []
    for op, indent, code, note in function.lines:
        if op in forms:
            before, after, opening, closing = frame(op, indent)
            if "\n" in code:
                code = code.replace("\n", "\n" + base + indent)
            text.append(f"{before}{code}{after}{opening}{note}{closing}\n" if note else f"{before}{code}{after}\n")
    return "".join(text)


def wrapped(items: Iterable[str], joint: str, width: int) -> list[str]:
    """Lines of `items`, each followed by `joint` but for the spaces that would end a line."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) >= width:
            lines.append("")
        lines[-1] += item + joint
    return [line.rstrip() for line in lines]


@functools.cache
def environment() -> "jinja2.Environment":
    import jinja2

    made = jinja2.Environment(
        loader=jinja2.PackageLoader("treegen.templates", ""),
        autoescape=jinja2.select_autoescape(["html.jinja", "svg.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    made.filters["wrapped"], made.globals["steps"] = wrapped, steps
    return made
