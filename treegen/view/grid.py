"""Lines up columns of text in a terminal, where some characters are twice as wide and some have no width."""

import unicodedata
from collections.abc import Sequence

from treegen.tree.words import printable

_WIDEST = 96  # a longer cell pushes its own row out, not all of them


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(each) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )


def grid(rows: Sequence[Sequence[str]], align: str, indent: str = "") -> list[str]:
    """`align` has `<` or `>` for each column; the last goes for any further ones."""
    columns = []
    for position, cells in enumerate(zip(*rows, strict=True)):
        texts = list(map(printable, cells))
        sizes = list(map(width, texts))
        widest = max((size for size in sizes if size <= _WIDEST), default=0)
        left = align[min(position, len(align) - 1)] == "<"
        pads = (" " * (widest - size) for size in sizes)
        columns.append([text + pad if left else pad + text for text, pad in zip(texts, pads, strict=True)])
    return [(indent + "  ".join(cells)).rstrip() for cells in zip(*columns, strict=True)]
