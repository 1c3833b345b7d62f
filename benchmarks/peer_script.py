"""CSV to C the usual way: python benchmarks/peer_script.py DATA [DEPTH]"""

import sys

import m2cgen
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

frame = pd.read_csv(sys.argv[1])
tree = DecisionTreeClassifier(max_depth=int(sys.argv[2]) if sys.argv[2:] else None, random_state=0)
print(m2cgen.export_to_c(tree.fit(pd.get_dummies(frame.iloc[:, :-1]), frame.iloc[:, -1])))
