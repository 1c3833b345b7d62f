"""Emitting large trees, and calling generated Python, beside m2cgen: python benchmarks/emitting.py"""

import m2cgen
from harness import compare, named, seconds, synthetic
from sklearn.tree import DecisionTreeClassifier

import treegen

EXPORTERS = {
    "c": m2cgen.export_to_c,
    "python": m2cgen.export_to_python,
    "csharp": m2cgen.export_to_c_sharp,
    "java": m2cgen.export_to_java,
    "javascript": m2cgen.export_to_javascript,
    "go": m2cgen.export_to_go,
    "rust": m2cgen.export_to_rust,
}


def both(rows, leaves):
    """Best-first growth on the same rows gives both tools the same tree, but for ties."""
    x, score = synthetic(rows)
    theirs = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(x, score > 0)
    return x, treegen.build(named(x, y=score > 0), max_leaves=leaves), theirs


_, model, peer = both(310_000, 25_000)
for language, export in EXPORTERS.items():
    ours = seconds(lambda language=language: model.emit(language), 3)
    compare(f"{language}, {model.n_leaves:,} leaves", ours, "m2cgen", seconds(lambda export=export: export(peer), 1))
for rows in (75_000, 1_300_000):
    x, score = synthetic(rows)
    model = treegen.build(named(x, y=score > 0))
    each = [seconds(lambda form=form, model=model: model.emit(form), 2) / model.n_leaves * 1e6 for form in ("c", "sql")]
    print(f"{model.n_leaves:,} leaves: C {each[0]:.1f} and SQL {each[1]:.1f} microseconds a leaf")

x, model, peer = both(100_000, 256)
ours, theirs = {}, {}
exec(model.emit("python"), ours)  # noqa: S102
exec(m2cgen.export_to_python(peer), theirs)  # noqa: S102
predict, scores, lists = ours["predict"], theirs["score"], x.tolist()
labels = peer.classes_.tolist()
rows = [dict(zip(model.columns, row, strict=True)) for row in lists]
calling = seconds(lambda: [predict(row) for row in rows])
compare(
    "100,000 calls of Python, 256 leaves", calling, "m2cgen, scores", seconds(lambda: [scores(row) for row in lists])
)
labelling = seconds(lambda: [labels[(shares := scores(row)).index(max(shares))] for row in lists])
compare("", calling, "m2cgen, scores to a label", labelling)
