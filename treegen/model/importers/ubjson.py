"""Universal Binary JSON (draft 12), as far as XGBoost writes it. An array of one number type is a NumPy array."""

import re
from typing import Any

import numpy as np

_NUMBER_TYPES = {
    ord(mark): np.dtype(name)
    for mark, name in {"i": "i1", "U": "u1", "I": ">i2", "l": ">i4", "L": ">i8", "d": ">f4", "D": ">f8"}.items()
}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}


def is_ubjson(content: bytes) -> bool:
    """An object that starts with the length of a key, where JSON has a quote or a blank."""
    return bool(re.match(rb"\{[iUIlL]", content))


def decode(content: bytes) -> Any:
    """The document. One that is damaged raises `ValueError`, `KeyError`, `IndexError` or `RecursionError`."""
    decoder = _Decoder(content)
    return decoder.value(decoder.mark())


class _Decoder:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.position = 0

    def mark(self) -> int:
        self.position += 1
        return self.content[self.position - 1]

    def skips(self, mark: str) -> bool:
        """Pass over the next byte if it is this one."""
        found = self.content[self.position] == ord(mark)
        self.position += found
        return found

    def take(self, size: int) -> bytes:
        end = self.position + size
        if not self.position <= end <= len(self.content):
            raise ValueError("its end is cut off")
        taken = self.content[self.position : end]
        self.position = end
        return taken

    def length(self) -> int:
        return int.from_bytes(self.take(_NUMBER_TYPES[self.mark()].itemsize))

    def text(self) -> str:
        return self.take(self.length()).decode()

    def value(self, mark: int) -> Any:
        if mark == ord("{"):
            entries = {}
            while not self.skips("}"):
                key = self.text()
                entries[key] = self.value(self.mark())
            return entries
        if mark == ord("["):
            return self.array()
        if mark == ord("S"):
            return self.text()
        if mark in _NUMBER_TYPES:
            return np.frombuffer(self.take(_NUMBER_TYPES[mark].itemsize), _NUMBER_TYPES[mark]).item()
        return _CONSTANTS[mark]

    def array(self) -> Any:
        item_type = _NUMBER_TYPES[self.mark()] if self.skips("$") else None
        if not self.skips("#"):
            items = []
            while not self.skips("]"):
                items.append(self.value(self.mark()))
            return items
        count = self.length()
        if item_type is None:
            return [self.value(self.mark()) for _ in range(count)]
        return np.frombuffer(self.take(count * item_type.itemsize), item_type)
