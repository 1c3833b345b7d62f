"""Source code from a tree: `program` lowers it once, then a small module and a template for each language spell it."""
