"""From the bytes of a file to its text."""

import codecs
from dataclasses import dataclass

from treegen._util.errors import DataError, OptionError, show
from treegen.data.notes import Note

#: The detector chooses among these alone, since a short table is too little text to tell rarer encodings by.
_DETECTABLE = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
)


@dataclass(frozen=True)
class GuessedEncoding(Note):
    """No encoding was given, and the bytes are in none of Unicode's."""

    encoding: str

    def __str__(self) -> str:
        name = "gb18030 (GBK)" if self.encoding == "gb18030" else self.encoding
        return f"guessed the encoding {name}; --encoding names another"


@dataclass(frozen=True)
class Decoded:
    """`text` has no byte-order mark and no zero character. `encoding` is Python's own name for the codec."""

    text: str
    encoding: str
    notes: tuple[Note, ...]

    @property
    def is_utf8(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig")


def decode(origin: str, content: bytes, given: str | None = None) -> Decoded:
    """The text of a file, in the `given` encoding or else in the one that its bytes suggest."""
    encoding = _detect(content) if given is None else given
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise OptionError(f"--encoding {show(encoding)} is unknown; try utf-8, utf-16, cp1252 or gbk") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{origin}, line {line}: this is not {encoding} text; name its encoding with --encoding"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f"{origin}, line {line}: a zero byte, so this is not text; save it as CSV, or give --encoding")
    is_certain = bool(given) or encoding.startswith("utf")
    return Decoded(text, encoding, notes=() if is_certain else (GuessedEncoding(encoding),))


def _detect(content: bytes) -> str:
    # Plain ASCII leaves nothing to detect, and loading the detector is a fifth of a small job. Zero bytes at the start
    # point to UTF-16 or UTF-32.
    if content.isascii() and b"\0" not in content[:4]:
        return "utf-8"
    import chardet

    # The detector sees every byte, since the first accent may be on the last line.
    found = chardet.detect(content, include_encodings=_DETECTABLE, max_bytes=len(content))
    return found["encoding"] or "utf-8"
