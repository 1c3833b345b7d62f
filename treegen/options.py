"""Every option, declared once. The command line and the Python API are both made from these classes."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from treegen._util.errors import OptionError, legible, show, suggestion

T = TypeVar("T", bound="Options")


@dataclass(frozen=True)
class Spec:
    """How an option is given and checked. `kind` is `bool`, `int`, `float`, `str` or `tuple`, which repeats."""

    kind: type
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    least: float = -math.inf
    most: float = math.inf
    short: str | None = None


def option(default: Any, kind: type, help: str, metavar: str | None = None, **more: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(kind, help, metavar, **more)})


def flag(name: str) -> str:
    """An option's name as the command line spells it."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """Checks and normalises its fields by their `Spec`."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            value = each.default if value is None else _checked(each.name, value, each.metadata["spec"])
            object.__setattr__(self, each.name, value)

    def narrowed(self, base: type[T]) -> T:
        """Only the options that `base` declares."""
        return base(**{each.name: getattr(self, each.name) for each in fields(base)})


def take_options(keywords: Mapping[str, Any], *groups: type[Options]) -> list[Any]:
    """An instance of each group, made from `keywords`. A keyword that no group declares is an error."""
    names = [[each.name for each in fields(group)] for group in groups]
    known = [name for own in names for name in own]
    for name in keywords:
        if name not in known:
            raise OptionError(f"there is no option {show(name)} here; {suggestion(name, known)}")
    return [
        group(**{name: keywords[name] for name in own if name in keywords})
        for group, own in zip(groups, names, strict=True)
    ]


def _checked(name: str, value: Any, spec: Spec) -> Any:
    """The value as the option's own type."""
    if spec.kind is tuple:
        return _as_texts(value)
    if spec.kind in (int, float):
        return _checked_number(name, value, spec)
    if spec.kind is bool:
        if value not in (True, False):
            raise OptionError(f"{flag(name)} is either true or false, not {show(value)}")
        return bool(value)
    if spec.choices and value not in spec.choices:
        raise OptionError(f"{flag(name)} cannot be {show(value)}; {suggestion(str(value), spec.choices)}")
    return legible(str(value))


def _as_texts(value: Any) -> tuple[str, ...]:
    """The values of a repeatable option, which may be given as one, as several or as a dictionary."""
    if isinstance(value, Mapping):
        value = [f"{_key_text(key)}={_item_text(item)}" for key, item in value.items()]
    elif isinstance(value, str) or not isinstance(value, Iterable):
        value = [value]
    return tuple(legible(str(item)) for item in value)


def _key_text(key: Any) -> str:
    """A pair of labels is spelled as for `--cost`."""
    return ":".join(f'"{label}"' for label in key) if isinstance(key, tuple) else str(key)


def _item_text(item: Any) -> str:
    """A list is spelled as for `--order`."""
    if isinstance(item, str) or not isinstance(item, Iterable):
        return str(item)
    if isinstance(item, set | frozenset):
        raise OptionError("a set has no order; give a list")
    return ",".join('"' + str(each).replace('"', '""') + '"' for each in item)


def _checked_number(name: str, value: Any, spec: Spec) -> Any:
    wanted = numbers.Integral if spec.kind is int else numbers.Real
    if not isinstance(value, wanted) or not spec.least <= value <= spec.most:  # type: ignore[operator]
        bounds = f"from {spec.least} to {spec.most}" if spec.most < math.inf else f"of at least {spec.least}"
        noun = "a whole number" if spec.kind is int else "a number"
        raise OptionError(f"{flag(name)} takes {noun} {bounds}, not {show(value)}")
    return spec.kind(value)


@dataclass(frozen=True)
class Parsing(Options):
    """How a file becomes cells. Whatever is not given is detected."""

    delimiter: str | None = option(None, str, "The separator: one character, 'tab' or 'space'.", "CHAR")
    encoding: str | None = option(None, str, "The text encoding, such as utf-8, cp1252 or gbk.", "NAME")
    header: bool | None = option(None, bool, "Whether the first row names the columns.")
    skip: int | None = option(None, int, "Pass over this many lines at the top.", "N", least=0)
    sheet: str | None = option(None, str, "The sheet of a workbook, by name or from 1.", "SHEET")
    table: str | None = option(None, str, "The table of a SQLite or DuckDB file.", "NAME")
    label_from_name: bool = option(False, bool, "Each file's name, less its suffix, is the class of its rows.")
    decimal: str | None = option(None, str, "The decimal mark, for 1,234 and 1.234.", choices=("point", "comma"))
    dates: str | None = option(None, str, "The order in dates like 01/02/2024.", choices=("dmy", "mdy", "ymd"))
    times: str | None = option(None, str, "Whether 12:34 starts with hours or minutes.", choices=("h:m", "m:s"))
    percent: str | None = option(
        None, str, "Whether 7% equals a bare 7, as written, or the fraction 0.07.", choices=("as-written", "fraction")
    )
    missing: tuple[str, ...] = option((), tuple, "A word or number that means a missing value.", "WORD|N|COLUMN=N")

    @property
    def keeps_every_line(self) -> bool:
        """Whether no line may be taken for a title, a second header, a total or a note."""
        return self.skip == 0


@dataclass(frozen=True)
class Reading(Parsing):
    """What each column is for. A COLUMN is a name or, failing that, a position from 1."""

    target: str | None = option(None, str, "The column to predict.  [default: the last]", "COLUMN")
    task: str | None = option(None, str, "Predict a class or a number.", choices=("classify", "regress"))
    ignore: tuple[str, ...] = option((), tuple, "Leave this column out.", "COLUMN")
    only: tuple[str, ...] = option((), tuple, "Use this column, and none that is not named.", "COLUMN")
    keep: tuple[str, ...] = option((), tuple, "Use this column although it looks like an identifier.", "COLUMN")
    category: tuple[str, ...] = option((), tuple, "Read this column as categories.", "COLUMN")
    numeric: tuple[str, ...] = option((), tuple, "Read this column as numbers; words in it are missing.", "COLUMN")
    order: tuple[str, ...] = option((), tuple, "Read this column as categories in this order.", "COLUMN=LOW,...,HIGH")
    derive: tuple[str, ...] = option(
        (), tuple, "Add a column that the generated code works out, such as 'power=torque * rpm'.", "NAME=FORMULA"
    )
    weight: str | None = option(None, str, "The column that says how much each row counts.", "COLUMN")
    group: str | None = option(None, str, "Keep rows that agree in this column together in every split.", "COLUMN")
    scale: tuple[str, ...] = option(
        (), tuple, "Round to 1/N before training, and count in those steps in C with integers.", "COLUMN=N"
    )
    case_sensitive: bool = option(False, bool, "Keep yes, Yes and YES apart.")
    dont_care: tuple[str, ...] = option((), tuple, "The rows are rules, and this cell matches every value.", "TOKEN")
    literal: bool = option(False, bool, "Take - and * as values, although the table looks like rules.")


@dataclass(frozen=True)
class RuleOptions(Options):
    """What rules mean where several of them fit, or none. Either option makes a table one of rules."""

    first_match: bool = option(False, bool, "Of rules that overlap, the earlier one decides.")
    default: str | None = option(None, str, "The answer for inputs that no rule covers.", "LABEL")

    def __bool__(self) -> bool:
        return self.first_match or self.default is not None


@dataclass(frozen=True)
class Running(Options):
    """What any work on trees takes."""

    seed: int = option(0, int, "Fixes everything random.", "N", least=0)
    jobs: int | None = option(None, int, "Threads to use.  [default: one a core]", "N", least=1, most=1024)


@dataclass(frozen=True)
class RandomTrees(Running):
    """The experiment with random trees."""

    runs: int = option(1000, int, "How many random trees to grow.", "N", least=1, most=10**6)


@dataclass(frozen=True, kw_only=True)
class Growth(Running):
    """How a tree is grown."""

    criterion: str = option(
        "confusion",
        str,
        "What makes a test the best. gini is another name for confusion.",
        choices=("confusion", "gini", "entropy", "gain-ratio", "random"),
    )
    multiway: bool = option(False, bool, "Give each category a branch of its own.")
    max_depth: int | None = option(None, int, "At most this many tests on a path.", "N", least=0)
    max_leaves: int | None = option(None, int, "At most this many leaves, best split first.", "N", least=1)
    min_leaf: int = option(1, int, "At least this many rows (this much weight) in a leaf.", "N", least=1, most=10**15)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.criterion == "random" and (self.multiway or self.min_leaf > 1):
            raise OptionError("--criterion random draws two-way tests freely; leave out --multiway and --min-leaf")


@dataclass(frozen=True)
class Learning(Growth):
    """The whole recipe, from examples to the final tree."""

    class_weight: tuple[str, ...] = option((), tuple, "Make a class count more.", "balanced|LABEL=W")
    cost: tuple[str, ...] = option((), tuple, "What a mistake costs; others cost 1.", "ACTUAL:PREDICTED=C")
    increasing: tuple[str, ...] = option(
        (), tuple, "A higher value never lowers the number, or the probability of the positive class.", "COLUMN"
    )
    decreasing: tuple[str, ...] = option((), tuple, "A higher value never raises it.", "COLUMN")
    prune: str | None = option(
        None,
        str,
        "Prune for the best validation score. With --cost, accuracy is the least cost.",
        choices=("f1", "accuracy"),
    )
    positive: str | None = option(None, str, "The class whose F1 counts.", "LABEL")
    optimize: bool = option(False, bool, "Search for a small tree that does well on new rows.", short="-O")
    metric: str | None = option(
        None, str, "What -O aims for.  [default: accuracy]", choices=("accuracy", "f1", "balanced-accuracy", "log-loss")
    )
    min_precision: float | None = option(
        None, float, "Make -O maximise recall at this precision.", "P", least=0, most=1
    )
    max_bytes: int | None = option(None, int, "-O within this much Cortex-M4 flash, as --layout table.", "N", least=1)
    ensemble: bool = option(False, bool, "Let -O build a sum of small trees, where that does better than one.")
    trees: int | None = option(None, int, "--ensemble with at most this many trees.", "N", least=1, most=10_000)
    shortest: bool = option(False, bool, "Search for the fewest leaves that reproduce every example.")
    effort: float | None = option(
        None, float, "Let --shortest search N times as long.  [default: 1, about 10 s]", "N", least=0, most=10**6
    )
    cv: int | None = option(None, int, "Score the whole recipe by K-fold cross-validation.", "K", least=2)
    split: str | None = option(None, str, "How rows are held out and folded.", choices=("random", "blocks"))

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "ensemble", self.ensemble or self.trees is not None)
        object.__setattr__(self, "optimize", self.optimize or self.ensemble or self.max_bytes is not None)
        for name in ("prune", "min_precision", "multiway") if self.ensemble else ():
            if getattr(self, name) is not getattr(Learning, name):
                raise OptionError(
                    f"{flag(name)} is for a single tree, and --ensemble and --trees build a sum; choose one"
                )
        if not self.optimize and (self.metric or self.min_precision is not None):
            raise OptionError(f"{'--metric' if self.metric else '--min-precision'} says what -O aims for; add -O")
        if self.min_precision is not None and self.metric not in (None, "f1"):
            raise OptionError(f"--min-precision aims for recall; leave out --metric {self.metric}")
        if self.min_precision is not None and (self.class_weight or self.prune):
            other = "--prune" if self.prune else "--class-weight"
            raise OptionError(f"--min-precision decides where the positive class is given; leave out {other}")
        if self.cost and (self.min_precision is not None or self.metric in ("f1", "balanced-accuracy")):
            other = "--min-precision" if self.min_precision is not None else f"--metric {self.metric}"
            raise OptionError(f"with --cost, -O aims for the least cost; leave out {other}")
        if self.cost and self.class_weight:
            raise OptionError("--cost weights the classes by itself; leave out --class-weight")
        if self.metric == "log-loss" and self.class_weight:
            raise OptionError(
                "--metric log-loss builds for the true probabilities; give --cost in place of --class-weight"
            )
        if self.metric == "log-loss" and self.prune:
            raise OptionError("--prune goes by the answers, and would undo --metric log-loss; leave one out")
        if self.cost and self.prune == "f1":
            raise OptionError(
                "with --cost, pruning aims for the least cost; give --prune accuracy in place of --prune f1"
            )
        if self.optimize and (self.multiway or self.criterion in ("gain-ratio", "random")):
            raise OptionError("-O chooses its own two-way tests; leave out --multiway and --criterion")
        if self.effort is not None and not self.shortest:
            raise OptionError("--effort says how long --shortest searches; add --shortest")
        if self.shortest:
            self.refuse_others("--shortest reproduces every example with two-way tests", "cv", "split")

    def refuse_others(self, reason: str, *allowed: str) -> None:
        """Stop at an option that would shape the tree, unless it is `allowed`."""
        allowed += ("shortest", "effort", "positive", "seed", "jobs")
        for each in fields(self)[::-1]:
            if each.name not in allowed and getattr(self, each.name) not in (each.default, "gini"):
                raise OptionError(f"{reason}; leave out {flag(each.name)}")

    @property
    def search_effort(self) -> float | None:
        """The effort for the shortest tree, if that is wanted."""
        if not self.shortest:
            return None
        return 1 if self.effort is None else self.effort


@dataclass(frozen=True)
class Repruning(Options):
    """How a finished model is pruned."""

    metric: str | None = option(
        None, str, "The score to maximise.  [default: f1 for classes]", choices=("f1", "accuracy")
    )
    positive: str | None = option(None, str, "The class whose F1 counts.  [default: the model's]", "LABEL")


@dataclass(frozen=True)
class Emitting(Options):
    """What goes into generated code and pictures."""

    name: str | None = option(None, str, "The prefix of generated symbols.  [default: the file's stem]", "NAME")
    main: bool = option(False, bool, "Add a program that reads CSV and prints labels (C and Python).")
    proba: bool = option(False, bool, "Add class probabilities.")
    leaf: bool = option(False, bool, "Add the number of the leaf, as --emit rules and predict -o give it.")
    number: str = option(
        "double", str, "The C type of a number. int has 32 bits.", choices=("double", "float", "int", "int16")
    )
    layout: str | None = option(
        None, str, "C as if/else, or as a small table.  [default: branches]", choices=("branches", "table")
    )
    batch: bool = option(False, bool, "Add a fast C function for many rows.")
    dialect: str | None = option(
        None, str, "The SQL engine.  [default: sqlite]", choices=("sqlite", "duckdb", "postgres", "spark")
    )
    sql_table: str | None = option(None, str, "Make SQL a whole SELECT from this table, typed or text.", "NAME")
    draw_depth: int | None = option(
        None, int, "Fold svg, dot, mermaid and html below this depth.  [default: where too large]", "N", least=0
    )
    tree: int | None = option(None, int, "Which tree of an ensemble to show or draw.  [default: 1]", "N", least=1)
