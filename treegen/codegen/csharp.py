"""C#: names and literals."""

import re

from treegen.codegen.language import Request, Toolchain
from treegen.codegen.names import pascal
from treegen.codegen.textual import Textual, quoted, utf16_escape

#: Names that the generated class uses, and so cannot have itself.
_USED_NAMES = re.compile(r"Input|Predict(Proba)?|Classes|System|((Proba)?Part|InSet)\d+")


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
    array = "new[] {{ {} }}"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        name = pascal(request.name)
        self.name = f"{name}Model" if _USED_NAMES.fullmatch(name) else name

    def function_name(self, proba: bool, part: int) -> str:
        if proba:
            return f"ProbaPart{part}" if part else "PredictProba"
        return f"Part{part}" if part else "Predict"

    def string(self, text: str) -> str:
        return quoted(text, utf16_escape, ascii_only=True)
