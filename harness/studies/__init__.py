"""Labelling, training and the reproduction of the two papers."""
