"""Checks citations against their sources, and edits the mapping and the documents."""
