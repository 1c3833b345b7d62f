"""SQL, in several dialects."""
