"""Plans, starts and finishes a run, with or without Dagster."""
