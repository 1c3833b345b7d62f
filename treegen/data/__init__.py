"""Typed values in memory. This package knows no files and no trees."""
