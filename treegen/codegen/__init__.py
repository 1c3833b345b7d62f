"""Source code from a tree: one lowering for all languages, then a small module and a template for each."""
