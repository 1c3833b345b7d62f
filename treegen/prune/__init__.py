"""Passes from tree to tree."""
