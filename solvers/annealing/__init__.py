"""Ruin and recreate under simulated annealing (Christiaens and Vanden Berghe 2020)."""
