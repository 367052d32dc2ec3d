"""Parquet storage, the SQL views over it, and tables."""
