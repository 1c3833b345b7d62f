"""From the bytes of a file to its text."""

import codecs
import locale
import re
from dataclasses import dataclass

from treegen._util.errors import DataError, OptionError, listing, show
from treegen.data.notes import Note

#: The detector chooses among these and the system's own code page, which is what the user's Excel writes. A table has
#: too little text to tell more by: cp1250, cp1254 and Big5 would turn `£`, `m³` and `°C` in Western files into letters.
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
#: Russian, Greek, Japanese and Korean. These are allowed only for bytes that have a whole word outside ASCII, since
#: the detector takes about one in eight Western tables with few accents for one of them.
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp932", "cp949")
_WORD_OUTSIDE_ASCII = re.compile(rb"[\x80-\xff][@-~]?[\x80-\xff][@-~]?[\x80-\xff]")

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
#: A word that has a character outside ASCII, cut to a length that suits a note.
_NON_ASCII_WORD = re.compile(r"[A-Za-z]{0,12}[^\x00-\x7f][^\x00-@\[-`{-\x7f]{0,12}")
#: The note shows so many such words, out of the characters that follow the first.
_SHOWN_WORDS = 3
_SEARCHED_CHARACTERS = 10_000


@dataclass(frozen=True)
class GuessedEncoding(Note):
    """No encoding was given, and the bytes are in none of Unicode's. The `words` show whether the guess is right."""

    encoding: str
    words: tuple[str, ...]

    def __str__(self) -> str:
        name = "gb18030 (GBK)" if self.encoding == "gb18030" else self.encoding
        return f"guessed the encoding {name}, which gives {listing(self.words)}; --encoding names another"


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
    return Decoded(text, encoding, notes=() if is_certain else (GuessedEncoding(encoding, _non_ascii_words(text)),))


def _non_ascii_words(text: str) -> tuple[str, ...]:
    first = _NON_ASCII.search(text)
    start = text.rfind("\n", 0, first.start()) + 1 if first else 0
    end = (first.start() if first else 0) + _SEARCHED_CHARACTERS
    return tuple(dict.fromkeys(_NON_ASCII_WORD.findall(text, start, end)))[:_SHOWN_WORDS]


def _detect(content: bytes) -> str:
    # Plain ASCII leaves nothing to detect, and loading the detector is a fifth of a small job. Zero bytes at the start
    # point to UTF-16 or UTF-32.
    if content.isascii() and b"\0" not in content[:4]:
        return "utf-8"
    import chardet

    allowed = [*_DETECTABLE, locale.getencoding()]
    if _WORD_OUTSIDE_ASCII.search(content):
        allowed += _OTHER_SCRIPTS
    # The detector sees every byte, since the first accent may be on the last line.
    found = chardet.detect(content, include_encodings=allowed, max_bytes=len(content))
    return found["encoding"] or "utf-8"
