"""Bringing in results that were computed elsewhere."""
