"""How wide text is in a sans-serif font, reckoned generously since the reader's font is not known."""

import functools

from treegen.view.text.grid import width as cells

_EMS = (
    dict.fromkeys("ijl.,:;'|! \u00a0", 0.3)
    | dict.fromkeys("frtI()[]-/\\*", 0.4)
    | dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZ&", 0.75)
    | dict.fromkeys("mwMW@%…", 0.98)
)
_BOLD = 1.08


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


@functools.cache
def _ems(character: str) -> float:
    return _EMS.get(character) or (0.59 if character.isascii() else (0, 0.76, 1.05)[cells(character)])


def wrap(text: str, width: float, size: float, most_lines: int, *, bold: bool = False) -> list[str]:
    """Lines of at most `width`, broken after a space or underscore if there is one. The last loses its middle."""
    if text_width(text, size, bold=bold) <= width:
        return [text] * bool(text)
    lines: list[str] = []
    while text and len(lines) < most_lines:
        end, used = 0, 0.0
        while end < len(text) and (used := used + text_width(text[end], size, bold=bold)) <= width:
            end += 1
        if end < len(text) and len(lines) == most_lines - 1:
            return [*lines, _without_middle(text, width, size, bold)]
        if end < len(text):
            end = max(text.rfind(" ", 0, end + 1), text.rfind("_", 0, end)) + 1 or max(end, 1)
        lines.append(text[:end].rstrip())
        text = text[end:]
    return lines


def shortened(text: str, width: float, size: float) -> str:
    """One line, which fits in bold too."""
    return "".join(wrap(text, width, size, 1, bold=True))


def _without_middle(text: str, width: float, size: float, bold: bool) -> str:
    """Long names often differ only at their end."""
    keep = min(len(text) // 2, int(width / size * 2))
    while keep > 1 and text_width(f"{text[:keep]}…{text[-keep:]}", size, bold=bold) > width:
        keep -= 1
    return f"{text[:keep]}…{text[-keep:]}"
