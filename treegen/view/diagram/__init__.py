"""Pictures of the tree: SVG, Graphviz and Mermaid."""
