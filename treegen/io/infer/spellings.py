"""Decides which spellings are one category or class."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from treegen._util.arrays import Ints
from treegen.data.column import MISSING
from treegen.data.text import identity, plain_form, tidy
from treegen.io.raw_table import Texts


class Vocabulary(NamedTuple):
    """The sorted `names`, the name of every other spelling, and the position in `names` of each distinct value."""

    names: list[str]
    spellings: dict[str, str]
    positions: Ints


def merged_vocabulary(texts: Texts, missing: Collection[str], *, case_sensitive: bool) -> Vocabulary:
    """Merge the spellings of a column of a file, each under the commonest."""
    keys = [
        None if not value.strip() or tidy(value) in missing else identity(value, case_sensitive)
        for value in texts.values
    ]
    counts_by_key = defaultdict[str, Counter[str]](Counter)
    for key, value, count in zip(keys, texts.values, texts.counts.tolist(), strict=True):
        if key is not None and count:
            counts_by_key[key][tidy(value)] += count
    name_of = {key: _best_spelling(counts) for key, counts in counts_by_key.items()}

    spellings = {
        value.strip(): name_of[key]
        for key, value in zip(keys, texts.values, strict=True)
        if key in name_of and value.strip() != name_of[key]
    }
    names = sorted(name_of.values())
    position_of = {name: position for position, name in enumerate(names)}
    positions = np.array([position_of[name_of[key]] if key in name_of else MISSING for key in keys], np.int64)
    return Vocabulary(names, dict(sorted(spellings.items())), positions)


def _best_spelling(counts: Counter[str]) -> str:
    """The commonest that can be typed plainly. Ties go to the later text, so that the order of rows does not matter."""
    if len(counts) == 1:
        return next(iter(counts))
    return max(counts, key=lambda text: (plain_form(text) == text, counts[text], text))


def exact_vocabulary(texts: Texts, missing: Collection[str]) -> Vocabulary:
    """Each distinct text is a category of its own, unless it is blank."""
    names = sorted({value for value in texts.values if value.strip() and value not in missing})
    position_of = {name: position for position, name in enumerate(names)}
    return Vocabulary(names, {}, np.array([position_of.get(value, MISSING) for value in texts.values], np.int64))
