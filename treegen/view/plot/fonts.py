"""Chooses installed fonts that together have every character of the plot."""

import os

from matplotlib import font_manager

#: Fonts whose widths the layout of the tree allows for, the best first.
_PREFERRED = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans")
#: This font claims every character, but draws only placeholders.
_PLACEHOLDER_FONT = "Last Resort"


def fonts_for(text: str) -> list[str]:
    """A sans-serif font, and then any that is installed and has characters which the earlier ones lack."""
    listed = sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname)
    files = {font.name: font.fname for font in listed if os.path.exists(font.fname)}  # its list may be out of date
    lacking = {*map(ord, text), ord("a")}
    chosen = []
    for name in sorted(files, key=_preference):
        if not lacking:
            break
        if _PLACEHOLDER_FONT in name:
            continue
        covered = lacking & font_manager.get_font(files[name]).get_charmap().keys()
        if covered:
            chosen.append(name)
            lacking -= covered
    return chosen


def _preference(name: str) -> tuple[int, bool, str]:
    rank = _PREFERRED.index(name) if name in _PREFERRED else len(_PREFERRED)
    return rank, "Sans" not in name, name
