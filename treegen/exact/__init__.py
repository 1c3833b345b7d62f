"""`--shortest` and rule tables: the smallest tree that honours every row.

`from_examples` and `from_rules` are the entry points. Each turns its table into ranks, states it as a `SearchProblem`
(`example_problem`, `rule_problem`), has `shortest` improve a greedy `TreePlan`, and builds the `Tree` with
`ranked_tree`.
"""
