"""What surrounds every command: errors, notes, the progress bar and standard output."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

from treegen._util.errors import OutputError, TreegenError, legible
from treegen._util.progress import watcher

#: Work that ends sooner needs no progress bar.
_SECONDS_BEFORE_BAR = 0.5
#: More notes than this would push the summary off a screen.
_MOST_NOTES = 40


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


class Failure(click.ClickException):
    """An error as the terminal shows it: one line, with control characters escaped."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__("".join(each if each.isprintable() else ascii(each)[1:-1] for each in legible(message)))
        self.exit_code = status  # type: ignore[misc]


class _Notes(logging.Handler):
    """Holds notes back until a command has succeeded, so that an error stands alone.

    The notice that kernels are compiling comes from a child logger, and is printed at once.
    """

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self.held: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "treegen":
            self.held.append(record.getMessage())
        elif not self.quiet:
            click.echo(record.getMessage(), err=True)


class _Bar:
    """A progress bar on stderr that appears once the work has taken some time."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.progress: Any = None

    def __call__(self, activity: str, share: float) -> None:
        if self.progress is None:
            if time.monotonic() - self.started < _SECONDS_BEFORE_BAR:
                return
            self.started = float("inf")  # other threads need not start a second one
            from rich.console import Console
            from rich.progress import Progress

            progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.task = progress.add_task(activity, total=1)
            progress.start()
            progress.console.show_cursor()  # after Ctrl-C nothing would bring it back
            self.progress = progress
        self.progress.update(self.task, description=activity, completed=share)

    def close(self) -> None:
        if self.progress:
            self.progress.stop()
        self.progress = None
        self.started = float("inf")


class Session:
    """One run of a command."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.notes = _Notes(quiet)
        self.bar = _Bar()

    @property
    def colour(self) -> bool:
        """Whether stdout is a terminal that shows colour, and the user has not opted out."""
        return _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def result(self, text: str) -> None:
        """Write to stdout, as UTF-8 with plain line feeds whatever the locale."""
        self.bar.close()
        if sys.stdout is None:
            raise OutputError("cannot write to standard output, which is closed; name a file with -o")
        try:
            unwritten = memoryview(text.encode())
            while unwritten:  # under PYTHONUNBUFFERED the stream is raw, and a write may take only a part
                unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            sys.stdout = None  # or the interpreter would try again on its way out
            raise OutputError(f"cannot write to standard output: {error.strerror}") from None

    def say(self, text: str, *, always: bool = False) -> None:
        """Write to stderr."""
        self.bar.close()
        if always or not self.quiet:
            click.echo(text, err=True)


@contextmanager
def session(quiet: bool) -> Iterator[Session]:
    """Run a command: show progress, print its notes if it succeeds, and turn its errors into messages."""
    run = Session(quiet)
    logger = logging.getLogger("treegen")
    logger.addHandler(run.notes)
    token = watcher.set(run.bar if _is_terminal(sys.stderr) and not quiet else None)
    try:
        yield run
        notes = list(dict.fromkeys(run.notes.held))
        for note in notes[:_MOST_NOTES]:
            run.say(f"note: {note}")
        if len(notes) > _MOST_NOTES:
            run.say(f"note: and {len(notes) - _MOST_NOTES:,} more, which `treegen inspect` lists")
    except TreegenError as error:
        raise Failure(str(error), error.exit_status) from None
    except MemoryError:
        raise Failure("out of memory; use fewer rows or columns, or limit the tree with --max-depth", 1) from None
    finally:
        run.bar.close()
        watcher.reset(token)
        logger.removeHandler(run.notes)
