"""All use of Dagster's private names and tables. Check these files when Dagster is upgraded."""
