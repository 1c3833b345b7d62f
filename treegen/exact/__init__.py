"""`--shortest` and rule tables: the smallest tree that honours every row."""
