"""Decides which spellings are one category or class."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.column import MISSING
from treegen.data.text import identity, tidy
from treegen.io.raw_table import Texts


class Vocabulary(NamedTuple):
    """The sorted `names`, the name of every other spelling, and the position in `names` of each distinct value."""

    names: list[str]
    spellings: dict[str, str]
    positions: Ints


def vocabulary(texts: Texts, missing: Collection[str], *, case_sensitive: bool) -> Vocabulary:
    """Merge the spellings of a column of a file, each under the commonest."""
    keys = [
        None if not value.strip() or tidy(value) in missing else identity(value, case_sensitive)
        for value in texts.values
    ]
    uses = defaultdict[str, Counter[str]](Counter)
    for key, value, count in zip(keys, texts.values, texts.counts.tolist(), strict=True):
        if key is not None and count:
            uses[key][tidy(value)] += count
    chosen = {key: max(counts, key=lambda text: (counts[text], text)) for key, counts in uses.items()}
    names = sorted(chosen.values())
    position = {name: code for code, name in enumerate(names)}
    spellings = {
        spelling: chosen[key]
        for key, value in zip(keys, texts.values, strict=True)
        if key in chosen and (spelling := value.strip()) != chosen[key]
    }
    positions = np.array([position[chosen[key]] if key in chosen else MISSING for key in keys], np.int64)
    return Vocabulary(names, dict(sorted(spellings.items())), positions)


def exact_vocabulary(texts: Texts, missing: Collection[str]) -> Vocabulary:
    """Each distinct text is a category of its own, unless it is blank."""
    names = sorted({value for value in texts.values if value.strip() and value not in missing})
    position = {name: code for code, name in enumerate(names)}
    return Vocabulary(names, {}, np.array([position.get(value, MISSING) for value in texts.values], np.int64))
