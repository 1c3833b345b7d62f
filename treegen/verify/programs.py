"""Builds a language's source and driver with the user's toolchain, and runs all rows through one process.

A driver reads a row a line and answers with a line. Each word is `x` and hexadecimal digits: the 64 bits of a number,
or the UTF-8 of a text. `-` is no text, and `!` after an answer says that the function for batches failed on that row.
So no parser or locale stands between the model and the code.
"""

import os
import shlex
import shutil
import struct
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from treegen._util.errors import ToolchainError, TreegenError
from treegen._util.temporary import scratch_folder
from treegen.codegen.language import Language
from treegen.verify.probes import Probes

#: The label or number for one row, then any probabilities, then any scores or the number of its leaf.
Answer = tuple[str | float, ...]

# So much of a tool's output is enough to show the cause of a failure.
_MOST_ERROR_LINES = 8
_LONGEST_ERROR = 1000
_LONGEST_STRAY_OUTPUT = 200


def run_program(language: Language, source: str, probes: Probes) -> list[Answer]:
    """For each row, the label or number and then any probabilities."""
    files, commands, defaults = language.toolchain
    *build_commands, run_command = (command_line(command, defaults) for command in commands)
    driver = language.fill(f"{language.template.split('/')[0]}/driver.jinja")
    with scratch_folder(dict(zip(files, (source.encode(), driver.encode()), strict=True))) as folder:
        for command in build_commands:
            execute(command, folder)
        # Windows looks for a relative program in the caller's folder, not in the one that it is to run in.
        printed = execute([str(folder / run_command[0]), *run_command[1:]], folder, _encode(probes))
    has_labels = not language.schema.regression
    try:
        return [_decode_line(line, has_labels) for line in printed.splitlines()]
    except (ValueError, struct.error):
        start = printed[:_LONGEST_STRAY_OUTPUT]
        raise TreegenError(f"{run_command[0]} printed something other than answers: {start!r}") from None


def command_line(command: str, defaults: Mapping[str, str]) -> list[str]:
    """The words of a command, with those of the environment for each `$NAME`. Its program must exist."""
    parts = command.split()
    words: list[str] = []
    for part in parts:
        if part.startswith("$"):
            words += _words_of(part[1:], defaults)
        else:
            words.append(part)
    if parts[0].startswith("$"):
        program = words[0] if words else ""
        path = shutil.which(program) if program else None
        if not path:
            raise ToolchainError(f"cannot find {program}; install it, or set {parts[0][1:]} to its command")
        words[0] = os.path.abspath(path)
    return words


def _words_of(variable: str, defaults: Mapping[str, str]) -> list[str]:
    """Split an environment variable by the rules of this system. The path of a program needs no quotes."""
    value = os.environ.get(variable) or defaults.get(variable, "")
    if os.path.isfile(value):
        return [value]
    lexer = shlex.shlex(value, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":  # there, backslashes and apostrophes are parts of paths
        lexer.escape = ""
        lexer.quotes = '"'
    try:
        return list(lexer)
    except ValueError:
        raise ToolchainError(f"{variable} has a quote that is not closed; correct it") from None


def execute(command: list[str], folder: Path | None, given: str = "") -> str:
    """Run a command in `folder` with `given` as its input, and return its output. A failure is an error."""
    try:
        done = subprocess.run(command, cwd=folder, input=given.encode(), capture_output=True, check=False)
    except OSError as error:
        raise ToolchainError(f"cannot run {command[0]}: {error.strerror}; use a toolchain for this machine") from None
    if done.returncode:
        said = " | ".join((done.stderr or done.stdout).decode(errors="replace").split("\n")[:_MOST_ERROR_LINES])
        raise TreegenError(f"{shlex.join(command)} failed with status {done.returncode}: {said[:_LONGEST_ERROR]}")
    return done.stdout.decode(errors="replace")


def _encode(probes: Probes) -> str:
    """The driver's input. Each column is encoded at once, since there may be millions of cells."""
    columns = [["x"] * len(probes.cells)]  # so that no line is empty
    for place, column in enumerate(probes.columns):
        if column.takes_text:
            words = ["-" if text is None else "x" + str(text).encode().hex() for text in probes.choices[place]]
            columns.append(np.array(words, object)[probes.cells[:, place].astype(np.int64)].tolist())
        else:
            digits = probes.values(place).astype(">f8").tobytes().hex(" ", bytes_per_sep=8)
            columns.append(("x" + digits.replace(" ", " x")).split())
    return "\n".join(map(" ".join, zip(*columns, strict=True))) + "\n"


def _decode_line(line: str, has_label: bool) -> Answer:
    return tuple(_decode_word(word, is_text=has_label and place == 0) for place, word in enumerate(line.split()))


def _decode_word(word: str, is_text: bool) -> str | float:
    if word == "!":
        return "but another answer in a batch"
    content = bytes.fromhex(word[1:])
    return content.decode(errors="replace") if is_text else float(struct.unpack(">d", content)[0])
