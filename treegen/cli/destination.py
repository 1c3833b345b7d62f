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


def _format_of(path: str) -> str:
    """A device such as /dev/stdout gets what standard output would."""
    return "text" if is_stream(path) and not os.path.splitext(path)[1] else format_for(path)


@dataclass(frozen=True)
class Destination:
    """`outputs` are formats, each with its path or with None for stdout."""

    outputs: list[tuple[str, str | None]]
    options: Emitting
    check: bool

    @classmethod
    def plan(cls, values: dict[str, Any], inputs: list[str | None]) -> "Destination":
        """Check the output options before any long work."""
        emit, paths = values["emit"], values["paths"]
        refuse_overlap([path for path in paths if path != "-"], inputs)
        outputs: list[tuple[str, str | None]] = [(emit or "text", None)]
        if len(paths) == 1 and paths[0] != "-":
            outputs = [(emit or _format_of(paths[0]), paths[0])]
        elif len(paths) > 1:
            outputs = outputs * (bool(emit) or "-" in paths) + [
                (_format_of(path), path) for path in paths if path != "-"
            ]
        for name, path in outputs:
            if path and name != "json":
                refuse_replacing_model(path)
        if values["check"] and not any(path for _, path in outputs):
            raise OptionError("--check compares files with what would be written; name them with -o")
        if values.get("max_bytes"):
            if values["layout"] == "branches":
                raise OptionError("--max-bytes counts the bytes of a table; leave out --layout branches")
            in_c = any_supports((name for name, _ in outputs), Capability.C_OPTIONS)
            values = values | ({"layout": "table"} if in_c else {"layout": None, "number": "double"})
        return cls(outputs, Emitting(**only(Emitting, values)), values["check"])

    def deliver(self, model: "Model", run: Session) -> None:
        """Render everything first, so that an error changes no file."""
        from treegen.api.outputs import render

        texts = list(zip(self.outputs, render(model.saved, self.outputs, self.options, colour=run.colour), strict=True))
        files = {path: text for (_, path), text in texts if path}
        if self.check:
            diffs = {path: diff for path, text in files.items() if (diff := difference(path, text))}
            run.result("".join(diffs.values()))
            if diffs:
                raise OutputError(f"out of date: {', '.join(diffs)}; run the command without --check to write")
            return
        write_all({path: text.encode() for path, text in files.items()})
        for (_, path), text in texts:
            if path is None:
                run.result(text)
