"""The errors that users are meant to see. Each message says where, what and how to fix it."""

import difflib
import importlib
from collections.abc import Iterable
from typing import Any

_PLURALS = {"leaf": "leaves"}
#: The packages whose names differ from their modules'.
_PACKAGES = {"pyarrow.parquet": "pyarrow", "pyspark.sql": "pyspark", "sklearn": "scikit-learn"}
#: A quoted text is cut to so many characters, so that a message stays on one line.
_LONGEST_QUOTE = 60


class TreegenError(Exception):
    """The base of every error that treegen raises on purpose."""

    exit_status = 1


class DataError(TreegenError, ValueError):
    """A table cannot be read, or does not suit what was asked of it."""


class ModelError(TreegenError, ValueError):
    """A saved model is damaged, or comes from a later release."""


class OutputError(TreegenError):
    """A result cannot be written."""


class ToolchainError(TreegenError):
    """A compiler or database that `verify` needs is not there."""


class OptionError(TreegenError, ValueError):
    """An option has a bad value, or contradicts another."""

    exit_status = 2


def require(module: str, extra: str, purpose: str) -> Any:
    """Import a module that comes with an optional extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = _PACKAGES.get(module, module.replace("_", "-"))
        raise TreegenError(f"{purpose} needs the extra treegen[{extra}]; run: pip install {package}") from None


def legible(text: str) -> str:
    """An argument or file name as text. Bytes that the locale could not decode are taken for UTF-8."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()


def show(text: object) -> str:
    """Quote a user's text for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "...")


def listing(items: Iterable[object], most: int = 6) -> str:
    """Quote the first few items for a one-line message."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(show, items[:most])) + rest


def suggestion(wanted: str, known: Iterable[str], *, otherwise: str = "choose from") -> str:
    """The end of a message about an unknown name: the nearest known one, or else some of them after `otherwise`."""
    names = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wanted.casefold(), names, n=1)
    return f"did you mean {show(names[nearest[0]])}?" if nearest else f"{otherwise} {listing(names.values())}"


def counted(count: float, noun: str) -> str:
    """`1 leaf`, `1,200 rows`."""
    figure = f"{int(count):,}" if count < 1e18 and count % 1 == 0 else f"{count:,.10g}"
    return f"{figure} {noun if count == 1 else _PLURALS.get(noun, noun + 's')}"
