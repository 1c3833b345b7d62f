"""Python's CSV parser, for cells as long as a row may be.

The limit on a cell's length is a setting of the parser's module, which the host program shares. So this is a separate
instance of that module, with a limit of its own.
"""

import importlib.util
from typing import Any

from treegen.data.schema import MAX_LINE_BYTES


def _separate_parser() -> Any:
    """Load `_csv` afresh, without entering it in `sys.modules`."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_BYTES)
    return module


_parser = _separate_parser()

reader = _parser.reader
Error = _parser.Error
