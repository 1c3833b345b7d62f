"""Files and data frames to typed columns. Knows nothing of trees."""
