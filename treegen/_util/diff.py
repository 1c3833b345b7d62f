"""Shows how a file differs from what would be written to it."""

import difflib

from treegen._util.errors import OutputError

#: difflib takes far more than linear time, so of more lines than this only the first change is compared.
_MOST_LINES = 6_000
#: The lines of that excerpt, and how many of them stand before the change.
_EXCERPT_LINES = 200
_CONTEXT_LINES = 3


def difference(path: str, text: str) -> str:
    """A unified diff from the file to `text`, which is empty if they agree. Git may have changed the line ends."""
    old = _existing_text(path)
    if old == text:
        return ""
    before = old.split("\n")
    after = text.split("\n")
    title = path
    if len(before) + len(after) > _MOST_LINES:
        start = max(_common_lines(before, after) - _CONTEXT_LINES, 0)
        before = before[start : start + _EXCERPT_LINES]
        after = after[start : start + _EXCERPT_LINES]
        title = f"{path}, from line {start + 1}"
    return "\n".join(difflib.unified_diff(before, after, title, f"{title} (new)", lineterm="")) + "\n"


def _existing_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise OutputError(f"cannot read {path}: {error.strerror}; check its permissions") from None


def _common_lines(before: list[str], after: list[str]) -> int:
    """How many lines at the top are the same."""
    for number, (old, new) in enumerate(zip(before, after, strict=False)):
        if old != new:
            return number
    return min(len(before), len(after))
