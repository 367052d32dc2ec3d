"""Features, labels, models and training for the learned solvers."""
