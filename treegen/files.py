"""Writes results so that a failure leaves every existing file as it was."""

import difflib
import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from treegen.errors import OptionError, OutputError

_LONGEST_DIFF = 6_000


def refuse_overlap(outputs: Iterable[str], inputs: Sequence[str | None]) -> None:
    """Before any work is done, stop an output that would overwrite an input or another output, or has no folder."""
    if inputs.count("-") > 1:
        raise OptionError("only one input can be standard input; name a file for the other")
    taken = {_identity(path): f"it is the input {path}" for path in inputs if path and path != "-"}
    with suppress(OSError):
        if "-" in inputs and stat.S_ISREG((status := os.fstat(0)).st_mode):
            taken[status.st_dev, status.st_ino] = "it is standard input"
    for path in outputs:
        if _identity(path) in taken:
            raise OutputError(f"will not write {path}, since {taken[_identity(path)]}; choose another name")
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            problem = (
                "it is a folder; name a file" if os.path.isdir(path) else "its folder does not exist; make it first"
            )
            raise OutputError(f"cannot write {path}: {problem}")
        taken[_identity(path)] = "it is named twice"


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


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
        same = next((i for i, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
        start = max(same - 3, 0)
        before, after, path = before[start : start + 200], after[start : start + 200], f"{path}, from line {start + 1}"
    return "\n".join(difflib.unified_diff(before, after, path, f"{path} (new)", lineterm="")) + "\n"


@contextmanager
def tidy_before_dying() -> Iterator[None]:
    """Where Ctrl-C or `kill` would end the process outright, first let the block remove its temporary files."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    ours = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    deadly = [number for number in ours if signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in deadly:
            signal.signal(number, unwind)
        yield
    finally:
        for number in deadly:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder that is gone afterwards."""
    import tempfile

    try:
        with tidy_before_dying(), tempfile.TemporaryDirectory(prefix="treegen-") as folder:
            yield Path(folder)
    except OSError as error:
        raise OutputError(
            f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room"
        ) from None


@tidy_before_dying()
def write_all(contents: Mapping[str, bytes]) -> None:
    """Write each file beside its place, and move them in only when all are whole. Links and permissions stay."""
    drafts: dict[str, str] = {}
    path = ""
    try:
        for path, content in contents.items():
            if not is_stream(path):
                target = os.path.realpath(path)
                drafts[path] = os.path.join(os.path.dirname(target), f".treegen-{os.urandom(6).hex()}.tmp")
                _write_draft(drafts[path], target, content)
        for path, content in contents.items():
            if path not in drafts:
                with open(path, "ab") as stream:
                    stream.write(content)
        for path, draft in drafts.items():
            os.replace(draft, os.path.realpath(path))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}; free some space, or choose another place") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                os.unlink(draft)


def is_stream(path: str) -> bool:
    """Devices, pipes and open descriptors are written to, never replaced."""
    descriptor = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _write_draft(draft: str, target: str, content: bytes) -> None:
    with open(draft, "xb") as file:
        if os.path.exists(target):
            os.close(os.open(target, os.O_WRONLY))  # a file that is marked read-only is not to be replaced
            shutil.copymode(target, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
