"""Writes results so that a failure leaves every existing file as it was."""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from treegen._util.errors import OptionError, OutputError
from treegen._util.temporary import clean_up_on_signal

#: A saved model has its opening brace within so many bytes, even after a byte-order mark.
_TOP_BYTES = 16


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


def is_saved_model(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            top = file.read(_TOP_BYTES)
            document = json.loads(top + file.read()) if b"{" in top else None
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(document, dict) and "format_version" in document


def refuse_replacing_model(path: str) -> None:
    """Stop if `path`, which is to get something other than a model, holds a saved model."""
    if not is_stream(path) and is_saved_model(path):
        raise OutputError(
            f"will not replace the saved model {path} with another format; choose another name, or delete it first"
        )


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


@clean_up_on_signal()
def write_all(contents: Mapping[str, bytes]) -> None:
    """Write each file beside its place, and move them in only when all are whole. Links and permissions stay."""
    temporaries: dict[str, str] = {}
    path = ""
    try:
        for path, content in contents.items():
            if not is_stream(path):
                target = os.path.realpath(path)
                temporaries[path] = os.path.join(os.path.dirname(target), f".treegen-{os.urandom(6).hex()}.tmp")
                _write_temporary(temporaries[path], target, content)
        for path, content in contents.items():
            if path not in temporaries:
                with open(path, "ab") as stream:
                    stream.write(content)
        for path, temporary in temporaries.items():
            os.replace(temporary, os.path.realpath(path))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}; free some space, or choose another place") from None
    finally:
        for temporary in temporaries.values():
            with suppress(OSError):
                os.unlink(temporary)


def is_stream(path: str) -> bool:
    """Devices, pipes and open descriptors are written to, never replaced."""
    descriptor = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _write_temporary(temporary: str, target: str, content: bytes) -> None:
    with open(temporary, "xb") as file:
        if os.path.exists(target):
            os.close(os.open(target, os.O_WRONLY))  # a file that is marked read-only is not to be replaced
            shutil.copymode(target, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
