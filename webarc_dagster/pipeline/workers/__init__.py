"""The processes that parse fetched bodies."""
