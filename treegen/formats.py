"""The output formats. Registering a language here is all it takes to offer it everywhere."""

import importlib
import os
from typing import Any, NamedTuple

from treegen._util.errors import OptionError, show, suggestion


class Format(NamedTuple):
    """`maker` names an `Emitter` or, for the formats that are not code, a function of a `RenderContext`."""

    suffixes: tuple[str, ...]
    maker: str

    def load(self) -> Any:
        module, _, name = self.maker.rpartition(".")
        return getattr(importlib.import_module(f"treegen.{module}"), name)


FORMATS = {
    "c": Format((".c",), "codegen.c.emitter.C"),
    "h": Format((".h",), "codegen.c.emitter.CHeader"),
    "python": Format((".py",), "codegen.python.Python"),
    "csharp": Format((".cs",), "codegen.csharp.CSharp"),
    "java": Format((".java",), "codegen.java.Java"),
    "javascript": Format((".mjs", ".js"), "codegen.javascript.JavaScript"),
    "go": Format((".go",), "codegen.go.Go"),
    "rust": Format((".rs",), "codegen.rust.Rust"),
    "sql": Format((".sql",), "codegen.sql.emitter.Sql"),
    "json": Format((".json",), "view.context.json_text"),
    "text": Format((".txt",), "view.text.outline.tree_text"),
    "rules": Format((".rules",), "view.text.rules.rules_text"),
    "dot": Format((".dot", ".gv"), "view.diagram.graph_source.dot_text"),
    "mermaid": Format((".mmd", ".mermaid"), "view.diagram.graph_source.mermaid_text"),
    "svg": Format((".svg",), "view.diagram.svg.svg_text"),
    "html": Format((".html", ".htm"), "view.report.page.report_html"),
}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise OptionError(f"there is no format {show(name)}; {suggestion(str(name), FORMATS)}")
    return FORMATS[name]


def format_for(path: str) -> str:
    """The format that a path's suffix stands for."""
    suffix = os.path.splitext(path)[1].lower()
    for name, each in FORMATS.items():
        if suffix in each.suffixes:
            return name
    known = " ".join(each.suffixes[0] for each in FORMATS.values())
    raise OptionError(f"cannot tell the format of {path}; end its name with one of {known}, or give --emit")


def languages() -> list[str]:
    """The formats that are source code."""
    return [name for name, each in FORMATS.items() if each.maker.startswith("codegen.")]
