"""Turns users' names into distinct ASCII identifiers that depend on the name, not on its position."""

import re
import unicodedata
from collections.abc import Iterable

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
_ALONE = {"-": "minus", "?": "question", "*": "star", "/": "slash", "=": "eq", "#": "hash", ".": "dot"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)) + r"|^-(?=\d)")
_WORD = re.compile(r"[A-Z]+(?=[A-Z][a-z]{2})|[A-Z]*[a-z0-9]+|[A-Z]+[0-9]*")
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
    plain = "".join(part for part in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(part))
    return plain if plain.isascii() else f" u{ord(letter):04x} " if letter.isalnum() else " "


def identifier(text: str) -> str:
    """`snake`, made to start with a letter."""
    name = snake(text)
    return name if name[0].isalpha() else "x" + name


class Scope:
    """Hands out names that differ from each other and from the `reserved` ones."""

    def __init__(self, reserved: Iterable[str] = (), joint: str = "_") -> None:
        self._next, self._joint = dict.fromkeys(reserved, 2), joint

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._next:
            name = f"{wanted}{self._joint}{self._next[wanted]}"
            self._next[wanted] += 1
        self._next[name] = 2
        return name

    def claim_all(self, wanted: list[str], originals: Iterable[str]) -> list[str]:
        """Claim several. A name that needed no change goes first, so that `a_b` stays `a_b` beside `a b`."""
        changed = [not name.lower().endswith(text.lower()) for name, text in zip(wanted, originals, strict=True)]
        claimed = {i: self.claim(wanted[i]) for i in sorted(range(len(wanted)), key=changed.__getitem__)}
        return [claimed[i] for i in range(len(wanted))]


def pascal(text: str) -> str:
    """`Body Mass (g)` is `BodyMassG`."""
    return "".join(word.capitalize() for word in identifier(text).split("_"))


def camel(text: str) -> str:
    name = pascal(text)
    return name[0].lower() + name[1:]
