"""Imports an ensemble from a file or an object of another library. Nothing in a file is ever executed."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from treegen._util.errors import ModelError, TreegenError, show
from treegen._util.memory import uncollected
from treegen.model.ensemble import Ensemble
from treegen.model.importers.assemble import ImportOptions, Malformed, SourceModel, Unsupported, assemble
from treegen.model.importers.lightgbm import is_lightgbm, read_lightgbm
from treegen.model.importers.xgboost import is_xgboost, read_xgboost

#: How a pickle starts, or what joblib compresses one to.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]|ccopy_reg")
#: What parsing a damaged file raises, besides `Malformed`.
_PARSING_ERRORS = (ValueError, IndexError, TypeError, AttributeError, OverflowError, RecursionError)
_HOW_TO_SAVE = 'save it with booster.save_model("model.txt") in LightGBM, or save_model("model.json") in XGBoost'


class Imported(NamedTuple):
    """An ensemble, and what the user should hear of its import."""

    ensemble: Ensemble
    notes: list[str]


@uncollected()
def import_object(model: Any, read: Callable[[Any, ImportOptions], SourceModel], options: ImportOptions) -> Imported:
    """A booster or a fitted estimator, which `read` knows."""
    try:
        return _imported(read(model, options), options)
    except (Unsupported, Malformed) as reason:
        raise ModelError(f"cannot import this {type(model).__name__} exactly: {reason}") from None


@uncollected()
def import_file(origin: str, content: bytes, options: ImportOptions) -> Imported:
    """A model file of LightGBM or XGBoost, which is told by its content."""
    try:
        if is_lightgbm(content):
            return _imported(read_lightgbm(content.decode("utf-8-sig"), options), options)
        if is_xgboost(content):
            return _imported(read_xgboost(content, options), options)
    except TreegenError:
        raise
    except Unsupported as reason:
        raise ModelError(f"cannot import {origin} exactly: {reason}") from None
    except json.JSONDecodeError as error:
        raise ModelError(
            f"{origin} is damaged: it has faulty JSON ({error.msg}, line {error.lineno}, column {error.colno}); "
            "save the model again"
        ) from None
    except (Malformed, KeyError, *_PARSING_ERRORS) as error:
        raise ModelError(f"{origin} is damaged: {_damage(error)}; save the model again") from None
    raise ModelError(f"{origin} {_other_content(content)}")


def _imported(source: SourceModel, options: ImportOptions) -> Imported:
    return Imported(assemble(source, options), list(source.notes))


def _damage(error: Exception) -> str:
    if isinstance(error, Malformed):
        return str(error)
    if isinstance(error, KeyError) and isinstance(error.args[0], str):
        return f"it lacks {show(error.args[0])}"
    return "a part of it is cut off, or is not of the right type"


def _other_content(content: bytes) -> str:
    """What a file is that cannot be imported, and the remedy."""
    if _PICKLE.match(content):
        return (
            f"is a pickle, which treegen never loads, since that can run any code; {_HOW_TO_SAVE}, "
            "or in Python call treegen.from_sklearn"
        )
    if re.match(rb'\s*\{\s*"format_version"', content):
        return "is a treegen model already; use treegen compile"
    if re.match(rb'\s*(?:\[\s*\{\s*"nodeid"|booster\[|\{\s*"name"\s*:\s*"tree")', content):
        return f"is a dump of a model, which lacks a part of it; {_HOW_TO_SAVE}"
    return f"is no LightGBM text model and no XGBoost JSON or UBJSON model; {_HOW_TO_SAVE}"
