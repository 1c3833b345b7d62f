"""The Jinja environment, and the helpers with which templates lay out their lines."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from treegen.codegen.lower import Op

if TYPE_CHECKING:
    import jinja2

#: A step in a language's own words: its kind, indentation, code, and the text of a comment.
Line = tuple[Op, str, str, str]


class SourceFunction(NamedTuple):
    """A function in a language's own words. Users call an entry, and the others are parts of it."""

    name: str
    is_entry: bool
    lines: list[Line]

    @property
    def reads_input(self) -> bool:
        """Whether it is more than one return."""
        return len(self.lines) > 1


def steps(
    function: SourceFunction, base: str, comment_form: str, forms: Mapping[str, str], opening_comment_form: str = ""
) -> str:
    """The body of a function, indented by `base`. A loop in the template would take several times as long.

    `forms` says how each kind of step is written, and `comment_form` how a comment is; in both, @ stands for the step's
    own text. `opening_comment_form` is for a line that opens a block. A step without a form is left out.
    """

    @functools.cache
    def frame(op: Op, indent: str) -> list[str]:
        """What comes before and after the code, and before and after a comment."""
        comment = opening_comment_form if opening_comment_form and op != "return" else comment_form
        before, _, after = (base + indent + forms[op]).partition("@")
        opening, _, closing = comment.partition("@")
        pieces = (before, after, opening, closing)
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


def wrapped_list(items: Iterable[str], joint: str, width: int, indent: str) -> str:
    """`items` with `joint` between them, over as many lines as they need. Those after the first start with `indent`."""
    return f"\n{indent}".join(wrapped(items, joint, width)).removesuffix(joint.rstrip())


@functools.cache
def environment() -> "jinja2.Environment":
    """The one environment of all templates. Jinja is slow to import, so that waits until it is needed."""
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
    made.filters["wrapped"] = wrapped
    made.filters["wrapped_list"] = wrapped_list
    made.globals["steps"] = steps
    return made
