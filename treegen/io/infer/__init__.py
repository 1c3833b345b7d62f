"""Decides what the cells of a `RawTable` mean. `treegen.io.read` runs the steps in order.

rows    `totals`
names   `roles`: the columns that the options name
kinds   `target`, then `example_columns` or `rule_columns`; all through `kinds`, which rests on `missing`, `notation`,
        `formats`, `numbers`, `dates`, `times`, `percent` and `spellings`
inputs  `identifiers`, `leakage`, `scales`
notes   `notes` has their types, and `review` finds those on the finished columns

`as_trained` reads new rows for an existing model, whose schema has settled kinds and roles already.
"""
