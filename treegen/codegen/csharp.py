"""C#: names and literals."""

import re

from treegen.codegen.language import Request, Toolchain
from treegen.codegen.names import pascal
from treegen.codegen.textual import Textual, quoted, utf16_escape


class CSharp(Textual):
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
        self.name = name + "Model" * bool(
            re.fullmatch(r"Input|Predict(Proba)?|Classes|System|((Proba)?Part|InSet)\d+", name)
        )
        self.result = "double" if self.schema.regression else "string"

    def function_name(self, proba: bool, part: int) -> str:
        return f"{'Proba' * proba}Part{part}" if part else f"Predict{'Proba' * proba}"

    def string(self, text: str) -> str:
        return quoted(text, utf16_escape, ascii_only=True)
