"""C#: names and literals."""

import re

from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Request, Toolchain
from treegen.codegen.names import pascal
from treegen.codegen.textual import Textual, quoted, utf16_escape

#: Names that the generated class uses, and so cannot have itself.
_USED_NAMES = re.compile(r"Input|Predict(Proba|Leaf)?|Classes|System|((Proba|Leaf)?Part|InSet)\d+")
_USED_BY_ENSEMBLES = re.compile(r"Scores|Labels|Highest|Add|Code|AddTrees\d+|Tree\d+(Part\d+)?")


class CSharp(Textual):
    """A static class, with a nested class for the input."""

    template = "csharp/class.cs.jinja"
    toolchain = Toolchain(
        ("Model.cs", "Driver.cs"),
        ("$CSC $CSCFLAGS -out:driver.exe Model.cs Driver.cs", "$MONO driver.exe"),
        {"CSC": "mcs", "MONO": "mono"},
    )
    field_name = pascal
    reserved = (
        "Input",
        "Equals",
        "Finalize",
        "GetHashCode",
        "GetType",
        "MemberwiseClone",
        "ReferenceEquals",
        "ToString",
    )
    known = "!double.IsNaN({})"
    in_set = "InSet{}({})"
    code = "Code({})"
    exp = "System.Math.Exp({})"
    floor = "System.Math.Floor({})"
    formula_forms = FormulaForms(
        "Divide({}, {})", "System.Math.Abs({})", "System.Math.Min({}, {})", "System.Math.Max({}, {})", "Stepped({}, {})"
    )
    array = "new[] {{ {} }}"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        name = pascal(request.name)
        is_used = _USED_NAMES.fullmatch(name) or (self.ensemble and _USED_BY_ENSEMBLES.fullmatch(name))
        is_of_formula = self.program.derived and name in ("Divide", "Stepped", *self.formula_names.values())
        self.name = f"{name}Model" if is_used or is_of_formula else name

    def helper_name(self, words: str) -> str:
        return pascal(words)

    def entry_name(self, words: str) -> str:
        return pascal(words)

    def string(self, text: str) -> str:
        return quoted(text, utf16_escape, ascii_only=True)
