"""The Python API: the whole pipeline, and the Model."""
