"""The output formats, and the options that each supports. Registering a format here offers it everywhere.

The command line imports this module for its help, so the code behind a format is imported only when it is used.
"""

import importlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any

from treegen._util.errors import OptionError, show, suggestion


class Capability(Flag):
    """Output options that only some formats act on."""

    NONE = 0
    #: --main
    MAIN = auto()
    #: --proba
    PROBA = auto()
    #: --number, --layout and --batch
    C_OPTIONS = auto()
    #: --dialect and --sql-table
    SQL_OPTIONS = auto()
    #: --draw-depth
    DRAW_DEPTH = auto()
    #: --tree
    ONE_TREE = auto()
    #: --leaf
    LEAF = auto()


@dataclass(frozen=True)
class Format:
    """`renderer` names an `Emitter` if the format `is_source` code, and otherwise a function of a `RenderContext`."""

    suffixes: tuple[str, ...]
    renderer: str
    capabilities: Capability
    is_source: bool

    def load(self) -> Any:
        """Import the renderer."""
        module, _, name = self.renderer.rpartition(".")
        return getattr(importlib.import_module(f"treegen.{module}"), name)


def _language(suffixes: str, emitter: str, capabilities: Capability = Capability.NONE) -> Format:
    """Source code, all of which can give probabilities and the number of the leaf."""
    return Format(tuple(suffixes.split()), emitter, capabilities | Capability.PROBA | Capability.LEAF, is_source=True)


def _view(suffixes: str, function: str, capabilities: Capability = Capability.NONE) -> Format:
    return Format(tuple(suffixes.split()), function, capabilities, is_source=False)


_PICTURE = Capability.DRAW_DEPTH | Capability.ONE_TREE
#: The report draws the tree, and also shows its source in each language.
_REPORT = _PICTURE | Capability.PROBA | Capability.LEAF | Capability.C_OPTIONS | Capability.SQL_OPTIONS

FORMATS = {
    "c": _language(".c", "codegen.c.emitter.C", Capability.MAIN | Capability.C_OPTIONS),
    "h": _language(".h", "codegen.c.emitter.CHeader", Capability.C_OPTIONS),
    "python": _language(".py", "codegen.python.Python", Capability.MAIN),
    "csharp": _language(".cs", "codegen.csharp.CSharp"),
    "java": _language(".java", "codegen.java.Java"),
    "javascript": _language(".mjs .js", "codegen.javascript.JavaScript"),
    "go": _language(".go", "codegen.go.Go"),
    "rust": _language(".rs", "codegen.rust.Rust"),
    "sql": _language(".sql", "codegen.sql.emitter.Sql", Capability.SQL_OPTIONS),
    "json": _view(".json", "view.context.json_text"),
    "text": _view(".txt", "view.text.outline.tree_text", Capability.ONE_TREE),
    "rules": _view(".rules", "view.text.rules.rules_text"),
    "dot": _view(".dot .gv", "view.diagram.graph_source.dot_text", _PICTURE),
    "mermaid": _view(".mmd .mermaid", "view.diagram.graph_source.mermaid_text", _PICTURE),
    "svg": _view(".svg", "view.diagram.svg.svg_text", _PICTURE),
    "html": _view(".html .htm", "view.report.page.report_html", _REPORT),
}

#: Why an option is refused if no output supports it, in the order of checking. Every format accepts --proba.
_REFUSALS = {
    Capability.MAIN: "--main needs C or Python source; add --emit c, or -o with a name that ends in .c or .py",
    Capability.LEAF: "--leaf is for source code; add --emit c, or see the numbers of the leaves with --emit rules",
    Capability.DRAW_DEPTH: "--draw-depth is for pictures; add --emit svg, or -o with a name that ends in .svg",
    Capability.ONE_TREE: "--tree is for text and pictures; add --emit svg, or -o with a name that ends in .svg",
    Capability.SQL_OPTIONS: (
        "--dialect and --sql-table are for SQL; add --emit sql, or -o with a name that ends in .sql"
    ),
    Capability.C_OPTIONS: ("--number, --layout and --batch are for C; add --emit c, or -o with a name that ends in .c"),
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
    return [name for name, each in FORMATS.items() if each.is_source]


def any_supports(names: Iterable[str], capability: Capability) -> bool:
    """Whether one of the formats with these names has the capability. An unknown name has none."""
    return any(capability in FORMATS[name].capabilities for name in names if name in FORMATS)


def refuse_unsupported(names: list[str], wanted: Capability) -> None:
    """Raise an `OptionError` for the first `wanted` capability that none of these formats has."""
    for capability, refusal in _REFUSALS.items():
        if capability in wanted and not any_supports(names, capability):
            raise OptionError(refusal)
