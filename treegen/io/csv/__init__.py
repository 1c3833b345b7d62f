"""Delimited text to a `RawTable`. `reader` takes the steps in order: `dialect`, `layout`, `plan`, then `body`."""
