"""From an experiment to its runs, and from each run to a verified row."""
