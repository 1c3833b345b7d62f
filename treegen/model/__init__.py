"""The immutable tree, routing and metrics."""
