"""Passes from tree to tree.

A pruning is a *cut*: a mask over the nodes that marks the leaves of the pruned tree. `Tree.collapse` applies it.
"""
