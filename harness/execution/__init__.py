"""Running tasks in supervised processes, here or across a Ray cluster."""
