"""Measures and wraps text in a sans-serif font. Widths are generous estimates, since the reader's font is not known."""

import functools

from treegen.view.text.grid import width as terminal_width

#: The widths of the characters that are far from the usual one, as shares of the font size.
_EMS = (
    dict.fromkeys("ijl.,:;'|! \u00a0", 0.3)
    | dict.fromkeys("frtI()[]-/\\*", 0.4)
    | dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZ&", 0.75)
    | dict.fromkeys("mwMW@%…", 0.98)
)
_USUAL_ASCII_EMS = 0.59
#: For any other character, by the number of cells that it takes in a terminal.
_EMS_BY_CELLS = (0, 0.76, 1.05)
#: Bold text is so much wider.
_BOLD = 1.08


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """The width of one line, in the unit of the font's `size`."""
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


@functools.cache
def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    return _USUAL_ASCII_EMS if character.isascii() else _EMS_BY_CELLS[terminal_width(character)]


def wrap(text: str, width: float, size: float, most_lines: int, *, bold: bool = False) -> list[str]:
    """Lines of at most `width`, broken after a space or underscore if there is one. The last loses its middle."""
    if text_width(text, size, bold=bold) <= width:
        return [text] if text else []
    lines: list[str] = []
    while text and len(lines) < most_lines:
        end = _fitting_length(text, width, size, bold)
        if end < len(text):
            if len(lines) == most_lines - 1:
                return [*lines, _without_middle(text, width, size, bold)]
            last_break = max(text.rfind(" ", 0, end + 1), text.rfind("_", 0, end))
            end = last_break + 1 if last_break >= 0 else max(end, 1)
        lines.append(text[:end].rstrip())
        text = text[end:]
    return lines


def shortened(text: str, width: float, size: float) -> str:
    """One line, which fits in bold too."""
    return "".join(wrap(text, width, size, 1, bold=True))


def _fitting_length(text: str, width: float, size: float, bold: bool) -> int:
    """How many characters from the start fit in `width`."""
    used = 0.0
    for length, character in enumerate(text):
        used += text_width(character, size, bold=bold)
        if used > width:
            return length
    return len(text)


def _without_middle(text: str, width: float, size: float, bold: bool) -> str:
    """Keep both ends, since long names often differ only at their end."""
    keep = min(len(text) // 2, int(width / size * 2))
    while keep > 1 and text_width(f"{text[:keep]}…{text[-keep:]}", size, bold=bold) > width:
        keep -= 1
    return f"{text[:keep]}…{text[-keep:]}"
