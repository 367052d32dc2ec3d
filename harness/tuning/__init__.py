"""Finding a solver's best parameters on some instances, and testing them on others."""
