"""The plot of rows over decision regions."""
