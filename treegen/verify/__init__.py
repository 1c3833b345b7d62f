"""Compiles and runs generated code, and compares it with the model."""
