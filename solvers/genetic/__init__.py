"""Hybrid Genetic Search (Vidal 2022)."""
