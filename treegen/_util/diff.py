"""Shows how a file differs from what would be written to it."""

import difflib

from treegen._util.errors import OutputError

_LONGEST_DIFF = 6_000


def difference(path: str, text: str) -> str:
    """A unified diff from the file to `text`, which is empty if they agree. Git may have changed the line ends."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            old = file.read()
    except FileNotFoundError:
        old = ""
    except OSError as error:
        raise OutputError(f"cannot read {path}: {error.strerror}; check its permissions") from None
    if old == text:
        return ""
    before, after = old.split("\n"), text.split("\n")
    if len(before) + len(after) > _LONGEST_DIFF:  # difflib takes far more than linear time, so show the first change
        same = next(
            (i for i, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]),
            min(len(before), len(after)),
        )
        start = max(same - 3, 0)
        before, after, path = before[start : start + 200], after[start : start + 200], f"{path}, from line {start + 1}"
    return "\n".join(difflib.unified_diff(before, after, path, f"{path} (new)", lineterm="")) + "\n"
