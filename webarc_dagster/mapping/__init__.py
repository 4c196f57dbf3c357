"""Reads Markdown: the mapping's entries, and the tags that documents cite."""
