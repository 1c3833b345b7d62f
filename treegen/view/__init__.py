"""Trees, scores and tables as text for people."""
