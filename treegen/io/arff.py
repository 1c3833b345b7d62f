"""Weka's ARFF files, through liac-arff."""

import re
from collections.abc import Sequence
from typing import Any

from treegen._util.errors import DataError, require
from treegen.io.native_columns import raw_table_of
from treegen.io.raw_table import RawTable, Texts, factorize

#: The library's message may quote a whole line of the file.
_MOST_MESSAGE_CHARACTERS = 200


def is_arff(text: str) -> bool:
    """Whether `@relation` comes first, after any blank lines and `%` comments."""
    return bool(re.match(r"(?:\s|%[^\r\n]*+)*+@relation\s", text, re.IGNORECASE))


def read_arff(origin: str, text: str) -> RawTable:
    """The cells of a dense or sparse file. Nominal attributes are declared to be categories."""
    arff = require("arff", "arff", f"reading {origin}")
    text = _normalized(text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError) as error:
        reason = " ".join(str(error).split())[:_MOST_MESSAGE_CHARACTERS]
        raise DataError(f"{origin} is not valid ARFF: {reason}") from None
    names, types = zip(*content["attributes"], strict=True)
    columns: list[Any] = list(zip(*content["data"], strict=True)) or [()] * len(names)
    for position, attribute_type in enumerate(types):
        if isinstance(attribute_type, list):  # a nominal attribute's type is the list of its values
            columns[position] = _categories(columns[position])
    return raw_table_of(origin, names, columns, from_file=True)


def _normalized(text: str) -> str:
    """The text with what the library would refuse or misread put another way."""
    text = re.sub(r"\r\n?", "\n", text)
    # It knows no date type. As strings, dates are read like those of any other file.
    text = re.sub(r"(?im)^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|\"[^\"\n]*\"|\S+)[ \t]+)date\b.*$", r"\1string", text)
    # It wants a keyword at the start of its line, and a space after it.
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)[ \t]+", r"\1 ", text)
    # In an integer attribute, it would read 2.7 as 2.
    return re.sub(r"(?im)^(@attribute .*\s)integer[ \t]*$", r"\1numeric", text)


def _categories(cells: Sequence[str | None]) -> Texts:
    codes, values = factorize(cells)
    return Texts(codes, [value or "" for value in values], declared=True)
