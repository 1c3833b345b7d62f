"""The generated code that the report shows and runs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treegen._util.errors import OutputError
from treegen.codegen.language import Request
from treegen.formats import FORMATS, languages
from treegen.model.ensemble import Ensemble, Predictor
from treegen.model.link import Link
from treegen.model.tree import Tree

#: A model with more leaves has code only in `_MAIN_LANGUAGES`, which keeps the file small.
ALL_LANGUAGES_UP_TO = 2_000
_MAIN_LANGUAGES = ("c", "python", "javascript")
#: An ensemble with more has only the code that the page runs.
_MAIN_LANGUAGES_UP_TO = 20_000


def sources(request: Request) -> dict[str, str]:
    """The code in each language that the report offers, or the reason why there is none."""
    predictor = request.predictor
    names: Iterable[str] = _MAIN_LANGUAGES
    if predictor.n_leaves <= ALL_LANGUAGES_UP_TO:
        names = [name for name in languages() if name != "h"]
    elif isinstance(predictor, Ensemble) and predictor.n_leaves > _MAIN_LANGUAGES_UP_TO:
        names = ["javascript"]
    texts = {}
    for language in names:
        try:
            texts[language] = _emit(language, request)
        except OutputError as error:
            texts[language] = f"There is no code in this language: {error}."
    return texts


def leaf_code(predictor: Predictor, name: str) -> str:
    """JavaScript whose `predict` gives the node at which a row ends. For an ensemble, `scores` gives each tree's."""
    trees = tuple(map(_numbered, predictor.trees))
    if not isinstance(predictor, Ensemble):
        return javascript(Request(trees[0], name))
    apart = replace(
        predictor,
        schema=replace(trees[0].schema, target_scale=None),
        trees=trees,
        first_score=tuple(range(len(trees))),
        base=(0.0,) * len(trees),
        divisor=1,
        link=Link(),
    )
    return javascript(Request(apart, name))


def _numbered(tree: Tree) -> Tree:
    """A regression tree whose outputs are its nodes."""
    regression_tree = replace(tree, schema=replace(tree.schema, classes=()))
    return regression_tree.with_outputs(np.arange(len(tree), dtype=np.float64))


def javascript(request: Request) -> str:
    return _emit("javascript", request)


def _emit(language: str, request: Request) -> str:
    return str(FORMATS[language].load()(request).render())
