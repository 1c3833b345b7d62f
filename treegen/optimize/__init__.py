"""`-O`: the search for a small tree that does well on new rows. `search.optimize` shows the steps."""
