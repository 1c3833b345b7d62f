"""Criteria, split search and growth."""
