"""The saved model, as JSON."""
