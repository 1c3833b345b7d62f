"""The command line."""

import gc
import os


def main() -> None:
    """Run `treegen` as a process of its own."""
    # treegen does no linear algebra and makes few cycles, so both of these would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    from treegen.cli.commands import cli

    try:
        cli(prog_name="treegen")
    finally:
        gc.freeze()
