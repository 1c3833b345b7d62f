"""C99: names and literals."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from treegen._util.errors import OutputError
from treegen.codegen.c.numbers import NUMBERS
from treegen.codegen.c.tables import Flat, Packed
from treegen.codegen.join import Test
from treegen.codegen.language import Language, Phrase, Request, Toolchain, any_of
from treegen.codegen.layout import Function
from treegen.codegen.names import Scope, identifier, snake
from treegen.data.column import Column
from treegen.data.schema import Schema
from treegen.model.tree import Tree
from treegen.prune.simplify import without_idle_tests

# Keywords of C and C++, and lower-case macros that compilers or common headers define.
_RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if
    imaginary inline int interface linux long math_errhandling mips mutable namespace near new noexcept noreturn not
    not_eq nullptr operator or or_eq pascal private protected public register reinterpret_cast requires restrict return
    short signed sizeof small sparc static static_assert static_cast stderr stdin stdout struct sun switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void
    volatile wchar_t while xor xor_eq
""".split()  # noqa: SIM905
# Macros of the POSIX and Windows headers, most of which stand for a member of a struct or union.
_RESERVED += """
    basename d_fileno h_addr h_errno ifa_broadaddr ifa_dstaddr ifc_buf ifc_req ifr_addr ifr_bandwidth ifr_broadaddr
    ifr_data ifr_dstaddr ifr_flags ifr_hwaddr ifr_ifindex ifr_map ifr_metric ifr_mtu ifr_name ifr_netmask ifr_newname
    ifr_qlen ifr_slave msg_cbytes s6_addr s6_addr16 s6_addr32 s_addr sa_handler sa_sigaction si_addr si_addr_lsb si_arch
    si_band si_call_addr si_fd si_int si_lower si_overrun si_pid si_pkey si_ptr si_status si_stime si_syscall si_timerid
    si_uid si_upper si_utime si_value sigev_notify_attributes sigev_notify_function st_atime st_birthtime st_ctime
    st_mtime ut_addr ut_name ut_time ut_xtime
""".split()  # noqa: SIM905
# What the templates define themselves, after the prefix.
_OWN = """
    input class class_name predict predict_proba shares is_known find spelling t h CLASS_COUNT H csv fail append
    read_field check_utf8 read_number read_date trim store columns
    predict_batch node nodes results members step whole MISSING FLASH READ tree_tests tree_limits tree_sets tree_answers
    needs_no_single_precision_constant_flag tree_has_no_padding tree_proba_tests tree_proba_limits
    tree_proba_sets tree_proba_has_no_padding
""".split()  # noqa: SIM905
_INLINE_CATEGORIES = 6
_LONGEST_STRING = 4095


class Input(NamedTuple):
    """A field of the input struct. For a category, `constants` starts with the one for unknown values."""

    column: Column
    field: str
    type: str
    constants: list[str]
    parser: str
    spellings: list[tuple[str, str]]


class CategorySet(NamedTuple):
    """A function for a test with too many categories to list in place."""

    name: str
    type: str
    constants: list[str]


class Lookup(NamedTuple):
    type: str
    literals: list[str]


def _is_numbered(schema: Schema) -> bool:
    """Labels that are numbers are also the constants' values, so that 7 never turns into its position."""
    return all(re.fullmatch(r"0|-?[1-9][0-9]{0,4}", label) and abs(int(label)) < 32768 for label in schema.class_names)


def _positions(schema: Schema) -> list[float] | None:
    """All class positions if they are the constants' values, so that a table's link can be the answer itself."""
    positions: list[float] = list(range(len(schema.classes)))
    return (
        positions
        if positions and (not _is_numbered(schema) or schema.class_names == list(map(str, positions)))
        else None
    )


def table_bytes(tree: Tree, number: str) -> int:
    """At most how much flash the prediction takes with --layout table on a Cortex-M4 at -Os."""
    kind, positions = NUMBERS[number], _positions(tree.schema)
    looked_up = 0 if positions else 2 if tree.schema.classes else 4 if kind.whole else 8
    return Packed(without_idle_tests(tree), kind, positions).flash(looked_up)


class C(Language):
    template = "c/source.c.jinja"
    toolchain = Toolchain(("model.c", "driver.c"), ("$CC $CFLAGS driver.c -o driver.exe", "./driver.exe"), {"CC": "cc"})

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.prefix = identifier(request.name)
        self.scope = Scope(f"{self.prefix.upper() if name.isupper() else self.prefix}_{name}" for name in _OWN)
        for word in _RESERVED:
            self.scope.claim(word)
        self.sets: dict[tuple[int, tuple[int, ...]], CategorySet] = {}
        self.tables: dict[bool, Packed] = {}  # for the answers, and for the probabilities
        self.long_strings: dict[str, list[str]] = {}

        labels = self.schema.class_names
        self.classes = self._constants(f"{self.prefix}_class", labels)
        self.numbered = _is_numbered(self.schema)
        self.labels = list(map(self.string, labels))
        self.number = NUMBERS[request.number]
        self.number.check(without_idle_tests(request.tree) if not request.proba else request.tree)
        if request.proba and self.number.whole:
            raise OutputError("probabilities are floating point, which --number int has none of; leave out --proba")
        self.unbounded = bool((self.number.floor(request.tree.threshold, self.schema.columns[0]) == -math.inf).any())
        self.result = self.number.result if self.schema.regression else f"{self.prefix}_class"

        names = [column.name for column in self.schema.columns]
        wanted = [name + "_" * (name in _RESERVED) for name in map(identifier, names)]
        fields = Scope().claim_all(wanted, names)
        self.inputs = [self._input(column, field) for column, field in zip(self.schema.columns, fields, strict=True)]
        scaled = [(each.field, each.column.scale) for each in self.inputs] + [
            (snake(self.schema.target), self.schema.target_scale)
        ]
        self.scales = [
            (self.scope.claim(f"{self.prefix}_{field}_scale".upper()), scale) if scale and self.number.whole else None
            for field, scale in scaled
        ]
        self.headings = list(map(self.string, names)) if request.main else []

    def _constants(self, stem: str, texts: list[str]) -> list[str]:
        return self.scope.claim_all([f"{stem}_{snake(text)}".upper() for text in texts], texts)

    def _input(self, column: Column, field: str) -> Input:
        if column.is_ordered:
            return Input(column, field, self.number.type, [], "", [])
        enum = self.scope.claim(f"{self.prefix}_{field.rstrip('_')}")
        taken = "unknown" in map(snake, column.categories)  # that name then belongs to the data's own category
        unknown = self.scope.claim(f"{enum}_{'unknown_or_missing' if taken else 'unknown'}".upper())
        constants = self._constants(enum, list(column.categories))
        spellings = [
            (self.string(text), constants[code]) for text, code in sorted(column.codes.items()) if "\0" not in text
        ]
        return Input(column, field, enum, [unknown, *constants], self.scope.claim(f"{enum}_from_string"), spellings)

    def function_name(self, proba: bool, part: int) -> str:
        entry = f"{self.prefix}_predict{'_proba' * proba}"
        return self.scope.claim(f"{self.prefix}_{'proba_' * proba}part_{part}") if part else entry

    def selector(self, column: int) -> str:
        return f"in->{self.inputs[column].field}"

    def condition(self, test: Test, room: int) -> str | Phrase:
        value, own = self.selector(test.column), self.inputs[test.column]
        known = f"{value} != {self.prefix.upper()}_MISSING" if self.number.whole else f"{self.prefix}_is_known({value})"
        if test.relation == "known":
            return known
        if test.relation != "in":
            threshold = self.number.threshold(test.threshold, own.column)
            if threshold == -math.inf:
                return f"{value} {test.against_lowest} {self.number.lowest}"
            comparison = f"{value} {test.relation} {self.number.literal(threshold)}"
            return Phrase("and", [known, comparison]) if self.number.whole and test.relation == "<=" else comparison
        constants = [own.constants[code + 1] for code in test.codes]
        if len(constants) <= _INLINE_CATEGORIES:
            return any_of(
                [f"{value} {'!=' if test.negated else '=='} {each}" for each in constants], negated=test.negated
            )
        if (key := (test.column, test.codes)) not in self.sets:
            self.sets[key] = CategorySet(
                self.scope.claim(f"{own.type}_in_set_{len(self.sets) + 1}"), own.type, constants
            )
        return f"{self.sets[key].name}({value})"

    def cases(self, test: Test) -> str:
        return ": case ".join(self.inputs[test.column].constants[code + 1] for code in test.codes)

    def answer(self, output: float) -> str:
        return (
            self.number.answer(output, self.schema.target_scale)
            if self.schema.regression
            else self.classes[int(output)]
        )

    def literals(self, outputs: list[float]) -> list[str]:
        return list(map(self.answer, outputs))

    def functions(self, tree: Tree, *, proba: bool) -> list[Function]:
        """With --layout table a function has only its name, unless there is nothing to test."""
        if self.request.batch and not proba:
            self.flat = Flat(tree, self.number)
        if not self.request.table or len(tree) == 1:
            return super().functions(tree, proba=proba)
        table = Packed(tree, self.number, list(range(len(self.shares))) if proba else _positions(self.schema))
        for entry in table.entries:
            self.noted(entry.test)
        self.tables[proba] = table
        return [Function(self.function_name(proba, 0), [])]

    def lookup(self, table: Packed) -> "Lookup | None":
        """The answers, where a link is not itself one."""
        kind = self.result if self.schema.regression else "int16_t"
        return None if _positions(self.schema) else Lookup(kind, self.literals(table.results))

    def batch_nodes(self) -> Iterator[tuple[str, str, int, int, list[int]]]:
        """For --batch, each node's limit, number field, set, category column from 1, and next nodes."""
        flat, codes = self.flat, {column: place for place, column in enumerate(self.flat.categories, 1)}
        any_number = self.inputs[flat.numbers[0]].field if flat.numbers else ""
        for test, *links in flat.entries:
            then, otherwise = (link if link >= 0 else len(flat.entries) + ~link for link in links)
            ways = [
                otherwise,
                otherwise if test.relation == ">" else then,
                otherwise if test.relation == "<=" else then,
            ]
            field = any_number if test.relation == "in" else self.inputs[test.column].field
            yield (
                flat.limit(test),
                field,
                flat.set_at.get((test.column, test.codes), 0),
                codes.get(test.column, 0),
                ways,
            )
        for node in range(len(flat.entries), len(flat.entries) + len(flat.results)):
            yield self.number.literal(0), any_number, 0, 0, [node] * 3

    def chance(self, row: int) -> str:
        return f"{self.prefix}_shares[{row}]"

    def comment(self, text: str) -> str:
        return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", super().comment(text))

    def aside(self, name: str, original: str) -> str:
        """The original for a comment, where the identifier does not show it."""
        return "" if name.lower().endswith(original.lower()) else self.comment(original)

    def string(self, text: str) -> str:
        """A literal in plain ASCII, with no trigraphs. C99 promises no longer ones, so those become arrays."""
        data = text.encode()
        if len(data) > _LONGEST_STRING:
            name = self.scope.claim(f"{self.prefix}_text")
            self.long_strings[name] = [f"'\\{byte:o}'" for byte in data + b"\0"]
            return name
        escaped = re.sub(rb'["\\]|(?<=\?)\?', rb"\\\g<0>", data)
        return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\%03o" % byte[0][0], escaped).decode() + '"'


class CHeader(C):
    """The declarations that go with a source file or, alone, a header-only library."""

    template = "c/header.h.jinja"
