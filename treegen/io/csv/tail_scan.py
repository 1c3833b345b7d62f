"""What must be known of the part of a large file that is not held in memory, found in one pass over its bytes."""

import re
from pathlib import Path
from typing import NamedTuple

#: DuckDB would read 1_2 as twelve.
JOINED_DIGITS = "_(?<=[0-9]_)[0-9]"

_BLOCK = 1 << 20


class TailScan(NamedTuple):
    """`size` is that of the whole file, and `tail` holds its last bytes."""

    path: Path
    size: int
    joins_digits: bool
    tail: str

    @classmethod
    def of(cls, path: Path, start: int) -> "TailScan | None":
        """None if it is not text. `start` is the start of a line."""
        joins, last = False, b""
        with path.open("rb") as file:
            file.seek(start)
            while block := file.read(_BLOCK) + file.readline():
                if b"\0" in block:
                    return None
                joins, last = joins or (b"_" in block and bool(re.search(JOINED_DIGITS.encode(), block))), block
            return cls(path, file.tell(), joins, last.decode("latin-1"))
