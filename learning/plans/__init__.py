"""Plans for the annealing, learned from the costs at which runs end."""
