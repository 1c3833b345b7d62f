"""Turns users' names into distinct ASCII identifiers that depend on the name, not on its position."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

#: Signs that carry meaning in a name, and so are spelled out.
_SIGNS = {
    "<=": "le",
    ">=": "ge",
    "<": "lt",
    ">": "gt",
    "≤": "le",
    "≥": "ge",
    "+": "plus",
    "%": "percent",
    "ß": "ss",
}
#: Signs that are spelled out only in a name that has no letter or digit.
_ALONE = {"-": "minus", "?": "question", "*": "star", "/": "slash", "=": "eq", "#": "hash", ".": "dot"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)) + r"|^-(?=\d)")
_WORD = re.compile(r"[A-Z]+(?=[A-Z][a-z]{2})|[A-Z]*[a-z0-9]+|[A-Z]+[0-9]*")
#: Characters kept of a name, so that lines stay readable.
_LONGEST = 48


def snake(text: str) -> str:
    """`Body Mass (g)` is `body_mass_g`, `<=50K` is `le_50k` and `天气` is `u5929_u6c14`."""
    spelled = _SIGN.sub(lambda sign: "ss" if sign[0] == "ß" else f" {_SIGNS.get(sign[0], 'minus')} ", text)
    if not spelled.isascii():
        spelled = "".join(map(_ascii, spelled))
    spelled = re.sub(r"(?<=\d)[A-Z]+(?![a-z])", lambda unit: unit[0].lower(), spelled)
    words = _WORD.findall(spelled) or [_ALONE.get(sign, f"u{ord(sign):04x}") for sign in text] or ["x"]
    return "_".join(words).lower()[:_LONGEST].rstrip("_")


def _ascii(letter: str) -> str:
    """A letter without its accents or, if that is not ASCII, its code point as a word."""
    plain = "".join(part for part in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(part))
    if plain.isascii():
        return plain
    return f" u{ord(letter):04x} " if letter.isalnum() else " "


def identifier(text: str) -> str:
    """`snake`, made to start with a letter."""
    name = snake(text)
    return name if name[0].isalpha() else "x" + name


class Scope:
    """Hands out names that differ from each other and from the `reserved` ones."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        #: Each name that is taken, and the suffix to try when it is next wanted.
        self._next = dict.fromkeys(reserved, 2)

    def claim(self, wanted: str) -> str:
        """`wanted` or, if that is taken, the first free one of `wanted_2`, `wanted_3` and so on."""
        name = wanted
        while name in self._next:
            name = f"{wanted}_{self._next[wanted]}"
            self._next[wanted] += 1
        self._next[name] = 2
        return name

    def claim_all(self, wanted: list[str], originals: Iterable[str]) -> list[str]:
        """Claim several. A name that needed no change goes first, so that `a_b` stays `a_b` beside `a b`."""
        changed = [not name.lower().endswith(text.lower()) for name, text in zip(wanted, originals, strict=True)]
        claimed = {i: self.claim(wanted[i]) for i in sorted(range(len(wanted)), key=changed.__getitem__)}
        return [claimed[i] for i in range(len(wanted))]


def field_names(originals: list[str], convert: Callable[[str], str], reserved: Collection[str]) -> list[str]:
    """Distinct names for columns. One that is `reserved` after it is converted gets an underscore."""
    wanted = [f"{name}_" if name in reserved else name for name in map(convert, originals)]
    return Scope().claim_all(wanted, originals)


def pascal(text: str) -> str:
    """`Body Mass (g)` is `BodyMassG`."""
    return "".join(word.capitalize() for word in identifier(text).split("_"))


def camel(text: str) -> str:
    """`Body Mass (g)` is `bodyMassG`."""
    name = pascal(text)
    return name[0].lower() + name[1:]
