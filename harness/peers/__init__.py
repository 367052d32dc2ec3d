"""Other people's solvers, given the same distances, constraints and limits as ours."""
