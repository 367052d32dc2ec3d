"""Files, experiments, Ray, Parquet, SQL, reports and the command line."""
