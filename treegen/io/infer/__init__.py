"""Decides what the cells of a `RawTable` mean. `treegen.io.read` runs the steps in order.

rows    `totals`
kinds   `kinds`, on top of `notation`, `numbers`, `dates`, `percent` and `spellings`
roles   `roles`, `target`, `example_columns` or `rule_columns`, `leakage`, `scales`
notes   `notes` has their types, and `review` finds those on the finished columns

`as_trained` reads new rows for an existing model, whose schema has settled kinds and roles already.
"""
