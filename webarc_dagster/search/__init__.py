"""The full-text index, and finding passages in it."""
