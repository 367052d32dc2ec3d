"""The measured best combination of the other solvers."""
