"""Jinja templates, a folder a language. They only lay out what `treegen.codegen` has decided."""
