"""The command line."""

import gc
import os
import signal


def main() -> None:
    """Run `treegen` as a process of its own."""
    # treegen does little linear algebra and makes few cycles, so both of these would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    # Python sees Ctrl-C only between its own steps, which a compiler or a parser can hold up for seconds.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from treegen.cli.commands import cli

    try:
        cli(prog_name="treegen")
    finally:
        gc.freeze()
