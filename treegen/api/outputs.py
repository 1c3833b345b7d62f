"""Renders a model in the formats that were asked for."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from treegen.emit.language import Language, Request
from treegen.errors import OptionError
from treegen.formats import find_format
from treegen.options import Emitting
from treegen.tree.saved import Saved


def render(saved: Saved, outputs: Sequence[tuple[str, str | None]], options: Emitting) -> list[str]:
    """The text of each output, which is a format and the path, if any, that it is meant for."""
    saved = replace(saved, name=options.name or saved.name)
    makers = [find_format(name).load() for name, _ in outputs]
    languages = [maker for maker in makers if isinstance(maker, type) and issubclass(maker, Language)]
    if options.main and not any(language.has_main for language in languages):
        raise OptionError("--main needs C or Python source; add --emit c, or -o with a name that ends in .c or .py")
    if options.proba and saved.tree.schema.regression:
        raise OptionError("--proba needs classes, but this tree predicts a number; leave it out")
    texts = []
    for maker, (_, path) in zip(makers, outputs, strict=True):
        if maker in languages:
            main = options.main and maker.has_main
            texts.append(maker(Request(saved.tree, saved.name, main, options.proba, _header(outputs, path))).render())
        else:
            texts.append(maker(saved))
    return texts


def _header(outputs: Sequence[tuple[str, str | None]], source: str | None) -> str | None:
    """How the source at this path includes its header, by preference one of its own name, if both are being written."""
    sources, headers = ([path for name, path in outputs if name == wanted and path] for wanted in ("c", "h"))
    if not (source and sources and headers):
        return None
    header = max(headers, key=lambda path: Path(path).stem == Path(source).stem)
    relative = os.path.relpath(header, os.path.dirname(source) or ".").replace(os.sep, "/")
    if re.search(r'["\\]|\?\?', relative) or not relative.isprintable():
        raise OptionError(f"C cannot include a file named {relative!r}; choose a plainer name")
    return relative
