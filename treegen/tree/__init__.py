"""The immutable tree: routing rows, metrics, and the saved model."""
