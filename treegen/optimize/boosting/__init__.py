"""`--ensemble`: gradient boosting (Friedman, 2001) that spends its bytes where they gain most.

In reading order:

- `search` compares the best ensemble with one tree, and fits it to all rows of the `problem`.
- `paths` fits the folds in a few styles and at growing sizes, and picks among those.
- `booster` adds trees to one fit and refits their leaves, through the kernels of `steps`.
- `tree_growth` grows one tree from histograms of the `bins`.
- `assemble` turns a fit into an `Ensemble`.
"""
