"""Trees that were made elsewhere."""
