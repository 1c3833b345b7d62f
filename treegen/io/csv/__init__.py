"""Delimited text to a `RawTable`."""
