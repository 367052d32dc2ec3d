"""From a spec such as `hgs:population=12` to a solver that can run on any node."""
