"""What must be known of the part of a large file that is not held in memory, found in one pass over its bytes."""

import re
from pathlib import Path
from typing import NamedTuple

from treegen.io.csv.plan import JOINED_DIGITS

#: Read at a time: few calls, and little memory.
_BLOCK_BYTES = 1 << 20


class TailScan(NamedTuple):
    """`size` is that of the whole file, in bytes. `last_lines` are its end, where there may be empty rows."""

    path: Path
    size: int
    has_joined_digits: bool
    last_lines: str

    @classmethod
    def of(cls, path: Path, start: int) -> "TailScan | None":
        """Scan from byte `start`, which begins a line. None says that the file is not text."""
        has_joined_digits = False
        last_block = b""
        with path.open("rb") as file:
            file.seek(start)
            while block := file.read(_BLOCK_BYTES) + file.readline():
                if b"\0" in block:
                    return None
                if not has_joined_digits and b"_" in block:
                    has_joined_digits = bool(re.search(JOINED_DIGITS.encode(), block))
                last_block = block
            return cls(path, file.tell(), has_joined_digits, last_block.decode("latin-1"))
