"""The usual way, with pandas, scikit-learn and m2cgen.

python benchmarks/peer_script.py build DATA MODEL [DEPTH]      prints C, and saves MODEL
python benchmarks/peer_script.py compile|predict|score|evaluate DATA MODEL
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

MOST_DUMMIES = 200  # beyond this, one-hot columns exhaust the memory, and people use the category's number


def vocabulary(frame):
    return {name: pd.CategoricalDtype(frame[name].dropna().unique()) for name in frame.select_dtypes(exclude="number")}


def encoded(frame, kinds):
    frame = frame.astype(kinds) if kinds else frame
    many = {name: frame[name].cat.codes for name, kind in kinds.items() if len(kind.categories) > MOST_DUMMIES}
    return pd.get_dummies(frame.assign(**many)) if kinds else frame


def fitted(frame, depth=None):
    from sklearn.tree import DecisionTreeClassifier

    kinds = vocabulary(inputs := frame.iloc[:, :-1])
    return DecisionTreeClassifier(max_depth=depth, random_state=0).fit(encoded(inputs, kinds), frame.iloc[:, -1]), kinds


def answers(frame, tree, kinds):
    return tree.predict(encoded(frame.iloc[:, :-1], kinds))


def main(command, data, model, depth=None):
    frame = None if command == "compile" else pd.read_csv(data)
    if command == "build":
        Path(model).write_bytes(pickle.dumps(fitted(frame, depth and int(depth))))
    tree, kinds = pickle.loads(Path(model).read_bytes())
    if command in ("build", "compile"):
        import m2cgen

        sys.setrecursionlimit(100_000)
        print(m2cgen.export_to_c(tree))
    elif command == "predict":
        print("\n".join(map(str, answers(frame, tree, kinds))))
    elif command == "score":
        frame.assign(prediction=answers(frame, tree, kinds)).to_csv(sys.stdout, index=False)
    else:
        from sklearn.metrics import classification_report

        print(classification_report(frame.iloc[:, -1], answers(frame, tree, kinds), zero_division=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
