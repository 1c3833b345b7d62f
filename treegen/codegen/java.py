"""Java: names and literals.

A class holds at most 65,535 constants, so each further function of a large tree gets a nested class of its own.
"""

import re

from treegen._util.errors import OutputError, show
from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Request, Toolchain
from treegen.codegen.layout import SourceFunction
from treegen.codegen.names import camel, pascal
from treegen.codegen.sums import SumFunction
from treegen.codegen.textual import Textual, quoted, utf16_escape

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while
"""
#: Names that the generated class uses, and so cannot have itself.
_USED_NAMES = re.compile(r"Input|String|Double|Long|System|((Proba|Leaf)?Part|Set)\d+")
_USED_BY_ENSEMBLES = re.compile(r"Math|AddTrees\d+|Tree\d+(Part\d+)?")
#: The outer class has three constants for each nested one.
_MOST_FUNCTIONS = 20_000
#: The constructor of the input sets each field, and a method has at most 64 KB of code.
_MOST_COLUMNS = 8_000
#: The bytes of a string constant in a class file.
_LONGEST_STRING = 65_535
#: A class file takes six bytes for a character that has four in UTF-8.
_CLASS_FILE_GROWTH = 1.5


class Java(Textual):
    """A class of static methods, with a nested class for the input."""

    template = "java/class.java.jinja"
    toolchain = Toolchain(
        ("Model.java", "Driver.java"),
        ("$JAVAC $JAVACFLAGS Model.java Driver.java", "$JAVA -cp . Driver_"),
        {"JAVAC": "javac", "JAVA": "java"},
    )
    field_name = camel
    reserved = frozenset(_KEYWORDS.split())
    label_type = "String"
    equals = "{1}.equals({0})"
    differs = "!{1}.equals({0})"
    known = "!Double.isNaN({})"
    in_set = "Set{}.has({})"
    exp = "Math.exp({})"
    floor = "Math.floor({})"
    formula_forms = FormulaForms(
        "divide({}, {})", "Math.abs({})", "Math.min({}, {})", "Math.max({}, {})", "stepped({}, {})"
    )
    array = "new double[] {{{}}}"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if len(self.fields) > _MOST_COLUMNS:
            raise OutputError(f"a Java class has room for {_MOST_COLUMNS:,} inputs; leave columns out with --only")
        name = pascal(request.name)
        is_used = (
            _USED_NAMES.fullmatch(name)
            or (self.ensemble and _USED_BY_ENSEMBLES.fullmatch(name))
            or (self.program.derived and name == "Math")
        )
        self.name = f"{name}Model" if is_used else name
        if sum(len(routine.functions) for routine in self.program.trees) > _MOST_FUNCTIONS:
            raise OutputError(f"a Java class has room for {_MOST_FUNCTIONS:,} trees and parts of them; train fewer")

    def helper_name(self, words: str) -> str:
        return f"{pascal(words)}.run"

    def entry_name(self, words: str) -> str:
        return camel(words)

    def formula_name(self, words: str) -> str:
        return camel(words)

    def class_of(self, part: SourceFunction | SumFunction) -> str:
        """The nested class that holds a function other than an entry."""
        return part.name.removesuffix(".run")

    def selector(self, column: int) -> str:
        return f'{self.value(column)} == null ? "" : {self.value(column)}'

    def string(self, text: str) -> str:
        if len(text.encode()) * _CLASS_FILE_GROWTH > _LONGEST_STRING:
            raise OutputError(f"{show(text)} is too long for a Java string; shorten it, or leave its column out")
        return quoted(text, utf16_escape, ascii_only=True)

    def comment(self, text: str) -> str:
        """javac reads `\\u` even in comments, and before version 18 it may not read UTF-8."""
        return re.sub(r"[^ -~]", lambda match: utf16_escape(match[0]), super().comment(text).replace("\\", "\\\\"))
