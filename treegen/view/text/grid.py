"""Lines up columns of text in a terminal, where some characters are twice as wide and some have no width."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

from treegen.model.describe import printable

#: A longer cell pushes its own row out, not all of them.
_WIDEST = 96
#: Any character but ASCII and our own lines, arrows and bars, which are all one cell wide.
_MAYBE_OTHER_WIDTH = re.compile("[^ -~│├└─→█]")
#: Unicode's categories of combining marks and of format characters.
_ZERO_WIDTH = ("Mn", "Me", "Cf")
#: Unicode's East Asian widths "wide" and "fullwidth".
_DOUBLE_WIDTH = ("W", "F")


def width(text: str) -> int:
    """The number of terminal cells that printable text takes."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@functools.cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in _ZERO_WIDTH:
        return 0
    return 2 if unicodedata.east_asian_width(character) in _DOUBLE_WIDTH else 1


def grid(rows: Sequence[Sequence[str]], align: str, indent: str = "") -> list[str]:
    """The lines of a table. `align` has `<` or `>` for each column; the last goes for any further ones."""
    columns = [
        padded(list(map(printable, cells)), align[min(position, len(align) - 1)])
        for position, cells in enumerate(zip(*rows, strict=True))
    ]
    return [(indent + "  ".join(cells)).rstrip() for cells in zip(*columns, strict=True)]


def padded(texts: list[str], align: str = "<") -> list[str]:
    """A column of printable texts, made equally wide."""
    one_cell_each = not _MAYBE_OTHER_WIDTH.search("".join(texts))
    widths = list(map(len if one_cell_each else width, texts))
    widest = max((own for own in set(widths) if own <= _WIDEST), default=0)
    pad = str.ljust if align == "<" else str.rjust
    if one_cell_each:
        return list(map(pad, texts, repeat(widest)))
    return [pad(text, widest + len(text) - own) for text, own in zip(texts, widths, strict=True)]
