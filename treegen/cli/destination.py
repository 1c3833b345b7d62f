"""Where a command's model goes."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from treegen._util.diff import difference
from treegen._util.errors import OptionError, OutputError
from treegen._util.files import is_stream, refuse_overlap, refuse_replacing_model, write_all
from treegen.cli.parameters import only
from treegen.cli.session import Session
from treegen.formats import Capability, any_supports, format_for
from treegen.options import Emitting

if TYPE_CHECKING:
    from treegen.api.model import Model

#: A format, and its path or None for stdout.
Output = tuple[str, str | None]


def _format_of(path: str) -> str:
    """A device such as /dev/stdout gets what standard output would."""
    return "text" if is_stream(path) and not os.path.splitext(path)[1] else format_for(path)


def _outputs(emit: str | None, paths: tuple[str, ...]) -> list[Output]:
    """What `--emit` and `-o` ask for. With one file `--emit` names its format; with several it adds stdout."""
    to_stdout: Output = (emit or "text", None)
    files = [path for path in paths if path != "-"]
    if len(paths) == 1 and files:
        return [(emit or _format_of(files[0]), files[0])]
    to_files: list[Output] = [(_format_of(path), path) for path in files]
    if emit or "-" in paths or not paths:
        return [to_stdout, *to_files]
    return to_files


def _within_byte_budget(values: dict[str, Any], outputs: list[Output]) -> dict[str, Any]:
    """The output options under `--max-bytes`, which implies the table layout if any output is C."""
    if values["layout"] == "branches":
        raise OptionError("--max-bytes counts the bytes of a table; leave out --layout branches")
    if any_supports((name for name, _ in outputs), Capability.C_OPTIONS):
        return values | {"layout": "table"}
    return values | {"layout": None, "number": "double"}


@dataclass(frozen=True)
class Destination:
    """The outputs of a command, and how to write them. With `check` they are only compared with the files."""

    outputs: list[Output]
    options: Emitting
    check: bool

    @classmethod
    def plan(cls, values: dict[str, Any], inputs: list[str | None]) -> "Destination":
        """Check the output options before any long work."""
        refuse_overlap([path for path in values["paths"] if path != "-"], inputs)
        outputs = _outputs(values["emit"], values["paths"])
        for name, path in outputs:
            if path and name != "json":
                refuse_replacing_model(path)
        if values["check"] and not any(path for _, path in outputs):
            raise OptionError("--check compares files with what would be written; name them with -o")
        if values.get("max_bytes"):
            values = _within_byte_budget(values, outputs)
        return cls(outputs, Emitting(**only(Emitting, values)), values["check"])

    def deliver(self, model: "Model", run: Session) -> None:
        """Render everything first, so that an error changes no file."""
        from treegen.api.outputs import render

        texts = render(model.saved, self.outputs, self.options, colour=run.colour)
        paths = [path for _, path in self.outputs]
        files = {path: text for path, text in zip(paths, texts, strict=True) if path}
        if self.check:
            _compare_with_files(files, run)
            return
        write_all({path: text.encode() for path, text in files.items()})
        for path, text in zip(paths, texts, strict=True):
            if path is None:
                run.result(text)


def _compare_with_files(files: dict[str, str], run: Session) -> None:
    diffs = {path: difference(path, text) for path, text in files.items()}
    run.result("".join(diffs.values()))
    stale = [path for path, diff in diffs.items() if diff]
    if stale:
        raise OutputError(f"out of date: {', '.join(stale)}; run the command without --check to write")
