"""treegen compiles labelled examples to standalone if/else programs.

model = treegen.build("golf.csv", target="play")
print(model.emit("c"))
"""

import importlib
from typing import TYPE_CHECKING, Any

from treegen._util.errors import DataError, ModelError, OptionError, OutputError, ToolchainError, TreegenError

if TYPE_CHECKING:
    from treegen.api.functions import best_f1, build, from_lightgbm, from_sklearn, from_xgboost, heights, load, read
    from treegen.api.model import Model
    from treegen.data.table import Table

__version__ = "0.2.0"
__all__ = [
    "DataError",
    "Model",
    "ModelError",
    "OptionError",
    "OutputError",
    "Table",
    "ToolchainError",
    "TreegenError",
    "best_f1",
    "build",
    "from_lightgbm",
    "from_sklearn",
    "from_xgboost",
    "heights",
    "load",
    "read",
]


def __getattr__(name: str) -> Any:
    """Import NumPy and the rest on first use, so that `treegen --help` needs none of it."""
    if name == "sklearn":
        return importlib.import_module("treegen.sklearn")
    if name not in __all__:
        raise AttributeError(f"module 'treegen' has no attribute {name!r}")
    return getattr(importlib.import_module("treegen.api.functions"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
