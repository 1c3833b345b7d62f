"""Decides what the cells of a `RawTable` mean."""
