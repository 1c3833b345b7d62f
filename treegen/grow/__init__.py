"""Greedy top-down growth of a tree, as in CART (Breiman, Friedman, Olshen and Stone, 1984).

In reading order:

- `growth` decides which node is next and which thread takes it, with the settings that `params` derives.
- `sorted_index` holds the presorted examples, and `workspace` all else that a thread writes to.
- `builder` grows a subtree from a stack, and writes its nodes to a `log`.
- `splitter` searches a node's columns, through `numbers`, `categories` or `random_splits`. A column of categories, or
  of few numbers, is first counted into a `histogram`. `criteria` scores each test, and `splits` describes the best.
- `partition` moves a node's rows to its children.
- `assemble` turns the logs into a `Tree`, with the short decimals that `thresholds` chooses.
"""
