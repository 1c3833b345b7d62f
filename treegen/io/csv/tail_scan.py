"""What must be known of the part of a large file that is not held in memory, found in one pass over its bytes."""

import re
from pathlib import Path
from typing import NamedTuple

from treegen.io.csv.plan import LAX_NUMBERS

#: Read at a time: few calls, and little memory.
_BLOCK_BYTES = 1 << 20


class TailScan(NamedTuple):
    """`size` is that of the whole file, in bytes. `last_lines` are its end, where there may be empty rows."""

    path: Path
    size: int
    has_lax_numbers: bool
    last_lines: str

    @classmethod
    def of(cls, path: Path, start: int) -> "TailScan | None":
        """Scan from byte `start`, which begins a line. None says that the file is not text."""
        has_lax_numbers = False
        last_block = b""
        with path.open("rb") as file:
            file.seek(start)
            while block := file.read(_BLOCK_BYTES) + file.readline():
                if b"\0" in block:
                    return None
                has_lax_numbers = has_lax_numbers or any(
                    first.encode() in block and re.search(pattern.encode(), block)
                    for first, pattern in LAX_NUMBERS.items()
                )
                last_block = block
            return cls(path, file.tell(), has_lax_numbers, last_block.decode("latin-1"))
