"""--batch: the nodes and sizes of the function that walks a `FlatTable` for several rows at once, with no branch."""

from collections.abc import Iterator

from treegen.codegen.c.symbols import Symbols
from treegen.codegen.c.tables import ConstantArray, FlatTable

#: Rows that step side by side, so that their memory reads overlap.
_GROUP_ROWS = 8
#: A block has at most so many groups, since its state is on the stack.
_MOST_GROUPS = 32
#: For the same reason, there are fewer groups where groups times category codes would exceed this.
_MOST_GROUP_CODES = 512
#: From so many tests on, paths are long enough for a fourth step before arrived rows are dropped.
_LARGE_TREE_TESTS = 1000


class BatchFunction:
    """The nodes are the table's entries, then one for each result, which leads to itself."""

    def __init__(self, table: FlatTable, symbols: Symbols, answers: list[str]) -> None:
        self.table = table
        self._symbols = symbols
        self.test_count = len(table.entries)
        self.index_type = "uint16_t" if self.test_count + len(table.results) < 2**16 else "uint32_t"
        self.group_rows = _GROUP_ROWS
        self.steps_per_round = 3 if self.test_count < _LARGE_TREE_TESTS else 4

        #: A row's category codes are checked once, into an array. Its first item is 0, for the nodes without a set.
        self.codes = ["0", *(symbols.fields[column].checked_code("rows[i].") for column in table.category_columns)]
        groups = min(max(_MOST_GROUP_CODES // len(self.codes), 1), _MOST_GROUPS)
        self.block_rows = _GROUP_ROWS * groups

        #: False for a value that means missing, if some number does.
        self.known = table.is_known(lambda column: f"node->offset != {symbols.offset(column)}")

        self.arrays = [ConstantArray(symbols.result_type, f"{symbols.prefix}_results", answers)]
        if table.category_columns:
            self.arrays.append(ConstantArray("uint8_t", f"{symbols.prefix}_members", list(map(str, table.sets))))

    @property
    def next_index(self) -> str:
        """The expression that picks one of a node's `next`."""
        if not self.table.category_columns:
            return "way"
        if not self.table.ordered_columns:
            return "member"
        return "way * (unsigned)(node->code == 0) + member"

    def nodes(self) -> Iterator[str]:
        """The initializer of each node."""
        table = self.table
        code_places = {column: place for place, column in enumerate(table.category_columns, 1)}
        # Every node reads a number, so those that test none read this one.
        any_number = table.ordered_columns[0] if table.ordered_columns else 0
        for predicate, then_link, otherwise_link in table.entries:
            then = self._node_of(then_link)
            otherwise = self._node_of(otherwise_link)
            up_to_limit = otherwise if predicate.relation == ">" else then
            above_limit = otherwise if predicate.relation == "<=" else then
            yield self._initializer(
                limit=table.limit(predicate),
                column=any_number if predicate.relation == "in" else predicate.column,
                set_start=table.set_start(predicate),
                code_place=code_places.get(predicate.column, 0),
                next_nodes=(otherwise, up_to_limit, above_limit),
            )
        zero = table.number.literal(0)
        for node in range(self.test_count, self.test_count + len(table.results)):
            yield self._initializer(limit=zero, column=any_number, set_start=0, code_place=0, next_nodes=(node,) * 3)

    def _node_of(self, link: int) -> int:
        return link if link >= 0 else self.test_count + ~link

    def _initializer(
        self, *, limit: str, column: int, set_start: int, code_place: int, next_nodes: tuple[int, ...]
    ) -> str:
        members = []
        if self.table.ordered_columns:
            members += [limit, self._symbols.offset(column)]
        if self.table.category_columns:
            members += [str(set_start), str(code_place)]
        members.append("{" + ", ".join(map(str, next_nodes)) + "}")
        return "{" + ", ".join(members) + "}"
