"""What the user told the build, in words: formulas, orders, directions and costs. Every view shows these."""

from treegen.data.column import LevelColumn
from treegen.data.costs import listed_costs
from treegen.data.text import number_text
from treegen.model.describe import printable
from treegen.model.model_data import ModelData

#: A statement names at most so many levels or costs.
_MOST_NAMED = 12


def knowledge(saved: ModelData) -> list[tuple[str, str]]:
    """Each statement, after a word for its kind."""
    schema = saved.predictor.schema
    tested = [schema.columns[position] for position in saved.predictor.tested]
    statements = [("formula", column.definition) for column in schema.derived.values()]
    statements += [
        ("order", f"{column.name}: {_some(list(column.categories), ' < ')}")
        for column in tested
        if isinstance(column, LevelColumn)
    ]

    positive = 1 if saved.positive is None else saved.positive
    answer = f"the probability of {schema.class_names[positive]}" if len(schema.classes) == 2 else schema.target
    for direction, verb in ((1, "falls"), (-1, "rises")):
        stored = direction if positive else -direction
        if names := [column.name for column in schema.columns if column.direction == stored]:
            statements.append(("direction", f"{answer} never {verb} with a higher {_some(names, ' or ')}"))

    if schema.costs is not None:
        names = schema.class_names
        costs = [f"{names[j]} for a {names[i]} row costs {number_text(cost)}" for i, j, cost in listed_costs(schema)]
        others = "any other mistake costs 1" if costs else "every mistake costs 1"
        statements.append(("costs", f"answering {_some(costs, ', ')}; {others}" if costs else others))
    return [(kind, printable(text)) for kind, text in statements]


def knowledge_notes(saved: ModelData) -> list[str]:
    return [f"{kind}: {text}" for kind, text in knowledge(saved)]


def _some(items: list[str], joint: str) -> str:
    rest = len(items) - _MOST_NAMED
    return joint.join(items[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
