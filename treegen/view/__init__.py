"""Trees, scores and tables for people: text, diagrams, the report and the plot."""
