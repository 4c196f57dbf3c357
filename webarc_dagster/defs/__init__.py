"""Assets, checks, jobs and the IO manager: all the code that uses Dagster."""
