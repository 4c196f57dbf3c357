"""Pure functions that turn fetched bytes into text, fields, hashes and chunks."""
