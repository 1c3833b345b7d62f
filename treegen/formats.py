"""The output formats. Registering a language here is all it takes to offer it everywhere."""

import importlib
import os
from typing import Any, NamedTuple

from treegen.errors import OptionError, show, suggestion


class Format(NamedTuple):
    """`maker` names an `Emitter` or, for the formats that are not code, a function of a `Subject`."""

    suffixes: tuple[str, ...]
    maker: str

    def load(self) -> Any:
        module, _, name = self.maker.rpartition(".")
        return getattr(importlib.import_module(f"treegen.{module}"), name)


FORMATS = {
    "c": Format((".c",), "emit.c.C"),
    "h": Format((".h",), "emit.c.CHeader"),
    "python": Format((".py",), "emit.python.Python"),
    "csharp": Format((".cs",), "emit.csharp.CSharp"),
    "java": Format((".java",), "emit.java.Java"),
    "javascript": Format((".mjs", ".js"), "emit.javascript.JavaScript"),
    "go": Format((".go",), "emit.go.Go"),
    "rust": Format((".rs",), "emit.rust.Rust"),
    "sql": Format((".sql",), "emit.sql.Sql"),
    "json": Format((".json",), "view.subject.json_text"),
    "text": Format((".txt",), "view.text.tree_text"),
    "rules": Format((".rules",), "view.rules.rules_text"),
    "dot": Format((".dot", ".gv"), "view.diagrams.dot_text"),
    "mermaid": Format((".mmd", ".mermaid"), "view.diagrams.mermaid_text"),
    "svg": Format((".svg",), "view.svg.svg_text"),
    "html": Format((".html", ".htm"), "view.report.report_html"),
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
    return [name for name, each in FORMATS.items() if each.maker.startswith("emit.")]
