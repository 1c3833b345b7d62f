"""Model.predict on 1M rows beside scikit-learn on the same tree, and the views: python benchmarks/predicting.py"""

import pandas as pd
from harness import compare, seconds, synthetic
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import treegen

x, score = synthetic(1_200_000)
training, labels, rows = x[:200_000], score[:200_000] > 0, x[200_000:]
for leaves in (32, 256, 5_000, 15_000):
    peer = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(training, labels)
    model = treegen.from_sklearn(peer)
    for kind, data in (
        ("array", rows),
        ("float32", rows.astype("f")),
        ("frame", pd.DataFrame(rows, columns=model.columns)),
    ):
        given = data.to_numpy() if kind == "frame" else data
        assert (model.predict(data) == peer.predict(given)).all()
        ours, theirs = seconds(lambda m=model, d=data: m.predict(d)), seconds(lambda p=peer, d=given: p.predict(d))
        compare(f"predict, {model.n_leaves:,} leaves, {kind}", ours, "scikit-learn", theirs)
    if leaves == 5_000:
        for view, export in (
            ("text", lambda p=peer: export_text(p, max_depth=99, show_weights=True)),
            ("dot", lambda p=peer: export_graphviz(p, filled=True)),
        ):
            compare(
                f"{view}, 5,000 leaves", seconds(lambda m=model, v=view: m.emit(v)), "scikit-learn", seconds(export)
            )
        for view in ("rules", "mermaid", "svg", "html"):
            print(f"{view}, 5,000 leaves: {seconds(lambda m=model, v=view: m.emit(v)):.3f} s")
