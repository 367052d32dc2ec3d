"""Granular local search with penalised load and duration (Vidal 2022)."""
