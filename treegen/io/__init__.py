"""Sources to a `RawTable`, a `RawTable` to a `Table`, and scored tables back to files."""
