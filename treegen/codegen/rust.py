"""Rust: names and literals."""

from treegen.codegen.formulas import FormulaForms
from treegen.codegen.language import Phrase, Request, Toolchain
from treegen.codegen.names import Scope, identifier
from treegen.codegen.textual import Textual, quoted

_KEYWORDS = """
    abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if impl
    in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type
    typeof unsafe unsized use virtual where while yield
"""


class Rust(Textual):
    """A module, formatted as rustfmt would."""

    template = "rust/module.rs.jinja"
    toolchain = Toolchain(
        ("model.rs", "driver.rs"),
        (
            "$RUSTC $RUSTFLAGS --edition 2021 --crate-type rlib model.rs",
            "$RUSTC $RUSTFLAGS --edition 2021 --extern model=libmodel.rlib driver.rs -o driver.exe",
            "./driver.exe",
        ),
        {"RUSTC": "rustc"},
    )
    field_name = identifier
    reserved = frozenset(_KEYWORDS.split())
    number_type = "f64"
    label_type = "&'static str"
    known = "!{}.is_nan()"
    in_set = "in_set_{}({})"
    array = "[{}]"
    exp = "f64::exp({})"
    floor = "f64::floor({})"
    formula_forms = FormulaForms(
        "divide({}, {})", "f64::abs({})", "smaller({}, {})", "larger({}, {})", "stepped({}, {})"
    )
    case_joint = " | "
    lowest = "f64::MIN"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # rustc warns of two underscores in a row. Without them, a name may be that of another field.
        wanted = [field.name.replace("__", "_0") for field in self.fields]
        names = Scope().claim_all(wanted, [field.column.name for field in self.fields])
        self.fields = [field._replace(name=name) for field, name in zip(self.fields, names, strict=True)]
        #: Whether the input has a lifetime, for its strings.
        self.borrows = any(field.is_text for field in self.fields)
        self.has_untested_fields = len(self.program.tested) < len(self.fields)

    def helper_name(self, words: str) -> str:
        return words

    def break_lines(self, operands: list[str], operator: str) -> str:
        return f"\n{operator} ".join(operands).replace("\n", "\n" + self.indent)

    def whole_condition(self, expression: str | Phrase, width: int) -> str:
        """After a condition that fills its line, or several, rustfmt gives the brace a line of its own."""
        text = super().whole_condition(expression, width + len(" {"))
        return text + ("\n" if "\n" in text or len(text) > width else " ")

    def string(self, text: str) -> str:
        return quoted(text, lambda character: f"\\u{{{ord(character):x}}}")
