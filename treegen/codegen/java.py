"""Java: names and literals.

A class holds at most 65,535 constants, so each further function of a large tree gets a nested class of its own.
"""

import re

from treegen._util.errors import OutputError, show
from treegen.codegen.language import Request, Toolchain
from treegen.codegen.names import camel, pascal
from treegen.codegen.textual import Textual, quoted, utf16_escape

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while
"""
_MOST_COLUMNS, _LONGEST_STRING = 8_000, 65_535


class Java(Textual):
    template = "java/class.java.jinja"
    toolchain = Toolchain(
        ("Model.java", "Driver.java"),
        ("$JAVAC $JAVACFLAGS Model.java Driver.java", "$JAVA -cp . Driver_"),
        {"JAVAC": "javac", "JAVA": "java"},
    )
    field_name = camel
    reserved = frozenset(_KEYWORDS.split())
    equals = "{1}.equals({0})"
    differs = "!{1}.equals({0})"
    known = "!Double.isNaN({})"
    in_set = "Set{}.has({})"
    array = "new double[] {{{}}}"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if len(self.fields) > _MOST_COLUMNS:
            raise OutputError(f"a Java class has room for {_MOST_COLUMNS:,} inputs; leave columns out with --only")
        name = pascal(request.name)
        self.name = name + "Model" * bool(re.fullmatch(r"Input|String|Double|Long|System|((Proba)?Part|Set)\d+", name))
        self.result = "double" if self.schema.regression else "String"

    def function_name(self, proba: bool, part: int) -> str:
        return f"{'Proba' * proba}Part{part}.run" if part else f"predict{'Proba' * proba}"

    def selector(self, column: int) -> str:
        return f'{self.value(column)} == null ? "" : {self.value(column)}'

    def string(self, text: str) -> str:
        if len(text.encode()) * 1.5 > _LONGEST_STRING:
            raise OutputError(f"{show(text)} is too long for a Java string; shorten it, or leave its column out")
        return quoted(text, utf16_escape, ascii_only=True)

    def comment(self, text: str) -> str:
        """javac reads `\\u` even in comments, and before version 18 it may not read UTF-8."""
        return re.sub(r"[^ -~]", lambda odd: utf16_escape(odd[0]), super().comment(text).replace("\\", "\\\\"))
