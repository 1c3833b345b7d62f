"""Go: names and literals."""

from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Request, Toolchain
from treegen.codegen.lower import FunctionShape
from treegen.codegen.names import camel, identifier, pascal
from treegen.codegen.textual import InputField, Textual, quoted

_NO_PACKAGE_NAMES = """
    break case chan const continue default defer documentation else fallthrough for func go goto if import init
    interface main map package range return select struct switch type var
"""


class Go(Textual):
    """A package, formatted as gofmt would."""

    template = "go/package.go.jinja"
    toolchain = Toolchain(
        ("model/model.go", "driver.go"),
        ("$GO mod init verify", "$GO build -buildvcs=false -o driver.exe .", "./driver.exe"),
        {"GO": "go"},
    )
    indent = "\t"
    shape = FunctionShape(case_level=0)
    field_name = pascal
    number_type = "float64"
    access = "in.{}"
    known = "!math.IsNaN({})"
    in_set = "inSet{}({})"
    array = "[]float64{{{}}}"
    exp = "math.Exp({})"
    floor = "math.Floor({})"
    formula_forms = FormulaForms(
        "divide({}, {})", "math.Abs({})", "smaller({}, {})", "larger({}, {})", "stepped({}, {})", rounded="float64({})"
    )
    row = "in"
    case_joint = ", "

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        name = identifier(request.name).replace("_", "")
        self.name = f"{name}model" if name in _NO_PACKAGE_NAMES.split() else name
        self.aligned_fields = _aligned(self.fields)
        formulas_need_math = self.formula_helpers - {"rounded"} or any(each.guards for each in self.formula_functions)
        self.imports_math = any(
            (self.program.tests_known, self.calls_math, self.program.code_column, formulas_need_math)
        )

    def helper_name(self, words: str) -> str:
        return camel(words)

    def entry_name(self, words: str) -> str:
        return pascal(words)

    def break_lines(self, operands: list[str], operator: str) -> str:
        return f" {operator}\n".join(operands).replace("\n", "\n\t")

    def string(self, text: str) -> str:
        return quoted(text, lambda character: f"\\U{ord(character):08x}")


def _aligned(fields: list[InputField]) -> list[InputField]:
    """The fields with padded names, since gofmt aligns the types of those between two comments."""
    runs: list[list[InputField]] = []
    for field in fields:
        if field.note or not runs:
            runs.append([])
        runs[-1].append(field)
    aligned = []
    for run in runs:
        width = max(len(field.name) for field in run)
        aligned += [field._replace(name=field.name.ljust(width)) for field in run]
    return aligned
