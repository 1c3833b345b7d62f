"""Lines up columns of text in a terminal, where some characters are twice as wide and some have no width."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat

from treegen.model.describe import printable

_WIDEST = 96  # a longer cell pushes its own row out, not all of them
_MAYBE_ODD = re.compile("[^ -~│├└─→█]")


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


@functools.cache
def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 1 + (unicodedata.east_asian_width(character) in "WF")


def grid(rows: Sequence[Sequence[str]], align: str, indent: str = "") -> list[str]:
    """`align` has `<` or `>` for each column; the last goes for any further ones."""
    columns = [
        padded(list(map(printable, cells)), align[min(position, len(align) - 1)])
        for position, cells in enumerate(zip(*rows, strict=True))
    ]
    return [(indent + "  ".join(cells)).rstrip() for cells in zip(*columns, strict=True)]


def padded(texts: list[str], align: str = "<") -> list[str]:
    """A column of printable texts, made equally wide."""
    plain = not _MAYBE_ODD.search("".join(texts))
    sizes = list(map(len if plain else width, texts))
    widest, pad = (
        max((size for size in set(sizes) if size <= _WIDEST), default=0),
        str.ljust if align == "<" else str.rjust,
    )
    if plain:
        return list(map(pad, texts, repeat(widest)))
    return [pad(text, widest + len(text) - size) for text, size in zip(texts, sizes, strict=True)]
