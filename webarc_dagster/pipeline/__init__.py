"""Fetches, extracts and chunks targets, and reports their status, history and changes."""
