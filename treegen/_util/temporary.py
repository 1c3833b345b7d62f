"""Temporary files, which must be gone however the process ends."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from treegen._util.errors import OutputError


@contextmanager
def clean_up_on_signal() -> Iterator[None]:
    """Where Ctrl-C or `kill` would end the process outright, first let the block remove its temporary files."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    catchable = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    fatal = [number for number in catchable if signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    """A private folder that holds these files."""
    import tempfile

    with clean_up_on_signal(), ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="treegen-")))
            for name, content in files.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_bytes(content)
        except OSError as error:
            raise OutputError(
                f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room"
            ) from None
        yield folder
