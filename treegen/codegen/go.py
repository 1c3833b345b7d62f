"""Go: names and literals."""

from treegen.codegen.language import Request, Toolchain
from treegen.codegen.lower import Shape
from treegen.codegen.names import identifier, pascal
from treegen.codegen.textual import Textual, quoted

_NO_PACKAGE_NAMES = """
    break case chan const continue default defer documentation else fallthrough for func go goto if import init
    interface main map package range return select struct switch type var
"""


class Go(Textual):
    template = "go/package.go.jinja"
    toolchain = Toolchain(
        ("model/model.go", "driver.go"),
        ("$GO mod init verify", "$GO build -buildvcs=false -o driver.exe .", "./driver.exe"),
        {"GO": "go"},
    )
    indent = "\t"
    shape = Shape(case_level=0)
    field_name = pascal
    access = "in.{}"
    known = "!math.IsNaN({})"
    in_set = "inSet{}({})"
    array = "[]float64{{{}}}"
    case_joint = ", "

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        name = identifier(request.name).replace("_", "")
        self.name = name + "model" * (name in _NO_PACKAGE_NAMES.split())
        self.result = "float64" if self.schema.regression else "string"
        runs: list[list[int]] = []  # gofmt aligns the types of the fields between two comments
        for field in self.fields:
            runs += [[]] * bool(field.note or not runs)
            runs[-1].append(len(field.name))
        self.widths = [widest for run in runs for widest in [max(run)] * len(run)]

    def function_name(self, proba: bool, part: int) -> str:
        return f"{'probaP' if proba else 'p'}art{part}" if part else f"Predict{'Proba' * proba}"

    def broken(self, operands: list[str], operator: str) -> str:
        return f" {operator}\n".join(operands).replace("\n", "\n\t")

    def string(self, text: str) -> str:
        return quoted(text, lambda odd: f"\\U{ord(odd):08x}")
