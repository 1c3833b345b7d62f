"""Weka's ARFF files, dense or sparse.

The Python libraries for ARFF each lack a part of it (dates, strings or sparse rows), and refuse much that Weka reads.
As in Weka, commas and blanks both separate values, and `%` starts a comment anywhere outside quotes.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from treegen._util.errors import DataError, counted, listing, show
from treegen._util.memory import require_memory
from treegen.data.location import FileLine
from treegen.data.text import as_number
from treegen.io.native_columns import days_since_epoch
from treegen.io.raw_table import Cells, Numbers, RawTable, Texts, Unread, check_size, factorize

#: A value, a name or a keyword. A brace is a token too, and None stands for a missing value.
Token = str | None

_TOKEN = re.compile(
    r"""'(?P<single>(?:[^'\\]|\\.)*+)'|"(?P<double>(?:[^"\\]|\\.)*+)"|(?P<comment>%)|(?P<open_quote>['"])"""
    r"""|(?P<bare>[{}]|[^\s,{}%'"][^\s,{}%]*+)"""
)
#: A line without these is split at its commas, which is far faster.
_NEEDS_TOKENS = re.compile(r"""[\s'"%{}]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER_TYPES = ("numeric", "real", "integer")

#: The runs of letters in a pattern of Java's SimpleDateFormat, by their letter, as directives of `strptime`.
_DIRECTIVES = {"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"}
_DIRECTIVES |= {"k": "%H", "a": "%p", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z"}
_DIRECTIVES |= {"yy": "%y", "MMM": "%b", "MMMM": "%b", "EEEE": "%A"}
#: Java takes a month by its full name or its short one, whatever the pattern says.
_MONTH_NAME = re.compile("(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.IGNORECASE)
_PATTERN_PART = re.compile(r"'(?P<quoted>[^']*)'|(?P<run>(?P<letter>[A-Za-z])(?P=letter)*)|(?P<other>.)")


@dataclass(frozen=True)
class _Attribute:
    """`type` is `numeric`, `string`, `date` or `nominal`. A nominal one has `values`; a date, a `pattern`."""

    name: str
    type: str
    values: tuple[str, ...] = ()
    pattern: str | None = None

    @property
    def omitted(self) -> Token:
        """The value that a sparse row leaves out."""
        if self.values:
            return self.values[0]
        return "0" if self.type == "numeric" else None


class _Brace(str):
    """A brace outside quotes."""


def is_arff(text: str) -> bool:
    """Whether `@relation` comes first, after any blank lines and `%` comments."""
    return bool(re.match(r"(?:\s|%[^\r\n]*+)*+@relation\s", text, re.IGNORECASE))


def read_arff(origin: str, text: str) -> RawTable:
    """The cells of a file. Nominal attributes are declared to be categories."""
    lines = _token_lines(origin, text)
    attributes = _header(origin, lines)
    require_memory(8 * text.count("\n") * len(attributes), f"reading {origin}", "use fewer rows or attributes")
    omitted = [attribute.omitted for attribute in attributes]
    rows = []
    line_numbers = []
    for number, tokens in lines:
        rows.append(_row(f"{origin}, line {number}", tokens, omitted))
        line_numbers.append(number)

    columns: list[Sequence[Token]] = list(zip(*rows, strict=True)) or [()] * len(attributes)
    names = [attribute.name for attribute in attributes]
    unread: list[Cells] = [Unread.of(len(rows))] * len(names)
    raw = RawTable(origin, names, unread, lambda row: FileLine(line_numbers[row]))
    return replace(raw, cells=[_cells(raw, i, columns[i], attribute) for i, attribute in enumerate(attributes)])


def _token_lines(origin: str, text: str) -> Iterator[tuple[int, list[Token]]]:
    """Each line that has tokens, with its number."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        tokens: list[Token]
        if _NEEDS_TOKENS.search(line):
            tokens = list(_tokens(f"{origin}, line {number}", line))
        else:
            tokens = list(filter(None, line.split(",")))
            if "?" in line:
                tokens = [None if token == "?" else token for token in tokens]
        if tokens:
            yield number, tokens


def _tokens(where: str, line: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(line):
        kind = found.lastgroup or ""
        text = found[kind]
        if kind == "comment":
            return
        if kind == "open_quote":
            raise DataError(f"{where}: a quote is not closed; close it, and put a backslash before any inside it")
        if kind != "bare":
            yield re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text) if "\\" in text else text
        elif text in ("{", "}"):
            yield _Brace(text)
        else:
            yield None if text == "?" else text


def _header(origin: str, lines: Iterator[tuple[int, list[Token]]]) -> list[_Attribute]:
    """The attributes, from the lines up to `@data`."""
    attributes: list[_Attribute] = []
    next(lines)  # @relation
    for number, (keyword, *rest) in lines:
        where = f"{origin}, line {number}"
        if (keyword or "").lower() == "@data" and attributes:
            check_size(origin, 0, len(attributes))
            return attributes
        if (keyword or "").lower() != "@attribute" or len(rest) < 2:
            raise DataError(f"{where}: this is not valid ARFF; write @attribute NAME TYPE, or @data after those")
        # Weka lets a list of values go on over several lines.
        while isinstance(rest[1], _Brace) and not (len(rest) > 2 and isinstance(rest[-1], _Brace)):
            _, more = next(lines, (0, []))
            if not more or (more[0] or "").startswith("@"):
                break
            rest += more
        attributes.append(_attribute(where, ["?" if token is None else token for token in rest]))
    raise DataError(f"{origin} is not valid ARFF: it has no @data line; add one after the attributes")


def _attribute(where: str, tokens: list[str]) -> _Attribute:
    name, declared, *rest = tokens
    if isinstance(declared, _Brace):
        end = next((i for i, token in enumerate(rest) if isinstance(token, _Brace)), None)
        if not end:
            raise DataError(f"{where}: the values of {show(name)} are not a list in braces; write it like {{a, b}}")
        return _Attribute(name, "nominal", values=tuple(rest[:end]))
    declared = declared.lower()
    if declared.startswith(_NUMBER_TYPES):  # a range may follow, which Weka ignores
        return _Attribute(name, "numeric")
    if declared == "string":
        return _Attribute(name, "string")
    if declared == "date":
        return _Attribute(name, "date", pattern=rest[0] if rest else None)
    raise DataError(
        f"{where}: {show(name)} has the type {show(declared)}; use numeric, string, date or a list of values"
    )


def _row(where: str, tokens: list[Token], omitted: list[Token]) -> list[Token]:
    """A value for each attribute."""
    if len(tokens) > 3 and isinstance(tokens[-3], _Brace) and isinstance(tokens[-1], _Brace) and tokens[-3] == "{":
        if as_number(tokens[-2] or "") != 1:
            raise DataError(f"{where}: the row has a weight in braces; make it an attribute, and name that in --weight")
        tokens = tokens[:-3]
    if not isinstance(tokens[0], _Brace):
        if len(tokens) != len(omitted):
            raise DataError(
                f"{where}: {counted(len(tokens), 'value')}, but there are {counted(len(omitted), 'attribute')}; "
                "quote any value that has a space or a comma, and write ? for a missing one"
            )
        return tokens

    row = omitted.copy()
    pairs = tokens[1:-1]
    indexes = [int(index) if index and index.isdecimal() and len(index) < 10 else len(row) for index in pairs[0::2]]
    if len(tokens) < 2 or not isinstance(tokens[-1], _Brace) or len(pairs) % 2 or max(indexes, default=0) >= len(row):
        raise DataError(
            f"{where}: this is no sparse row; write {{INDEX VALUE, ...}} with indexes from 0 to {len(row) - 1}"
        )
    for index, value in zip(indexes, pairs[1::2], strict=True):
        row[index] = value
    return row


def _texts(column: Sequence[Token]) -> Texts:
    codes, values = factorize(column)
    return Texts(codes, [str(value or "") for value in values])


def _cells(raw: RawTable, position: int, column: Sequence[Token], attribute: _Attribute) -> Cells:
    """A column as the type of its attribute. A date without a pattern is read like those of any other file."""
    # Python takes `1_0` for ten, and Weka does not. The slower way below also says where a fault is.
    if attribute.type == "numeric" and "_" not in "".join(filter(None, column)):
        with suppress(ValueError):
            return Numbers(np.array(column, np.float64))
    texts = _texts(column)

    def refuse(code: int, problem: str) -> DataError:
        return raw.error(int(np.argmax(texts.codes == code)), position, f"{show(texts.values[code])} {problem}")

    if attribute.type == "nominal":
        allowed = {"", *attribute.values}
        for code, text in enumerate(texts.values):
            if text not in allowed:
                raise refuse(code, f"is not among the attribute's values, {listing(attribute.values)}; add it there")
        return replace(texts, declared=True)
    if attribute.type == "string" or (attribute.type == "date" and not attribute.pattern):
        return texts

    directives = _directives(raw.origin, attribute) if attribute.pattern else None
    is_time = directives is not None and not re.search("%[YymdjbB]", directives)
    values = np.full(len(texts.values), np.nan)
    for code, text in enumerate(texts.values):
        try:
            if text:
                values[code] = _moment(text, directives, is_time) if directives else float(text.replace("_", "?"))
        except ValueError:
            wanted = f"a date like {show(attribute.pattern)}" if directives else "a number"
            raise refuse(code, f"is not {wanted}; correct it, or write ? for a missing value") from None
    if directives is None:
        return Numbers(values[texts.codes])
    return Numbers(values[texts.codes], kind="time" if is_time else "date")


def _directives(origin: str, attribute: _Attribute) -> str:
    """The pattern of a date attribute, for `strptime`."""

    def translate(part: re.Match[str]) -> str:
        if not part["run"]:
            return (part["other"] or part["quoted"] or "'").replace("%", "%%")
        directive = _DIRECTIVES.get(part["run"]) or _DIRECTIVES.get(part["letter"])
        if directive is None or part["letter"] in used:
            raise DataError(
                f"{origin}: cannot read {show(part['run'])} in the date format of {show(attribute.name)}; "
                "write the dates as yyyy-MM-dd HH:mm:ss"
            )
        used.add(part["letter"])
        return directive

    used: set[str] = set()
    return _PATTERN_PART.sub(translate, attribute.pattern or "")


def _moment(text: str, directives: str, is_time: bool) -> float:
    """Days since 1970-01-01 or, for a time alone, seconds since midnight."""
    try:
        moment = datetime.strptime(_MONTH_NAME.sub(r"\1", text), directives)
    except re.error as error:  # two letters have the same directive
        raise ValueError from error
    if is_time:
        return 3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6
    return days_since_epoch(moment)
