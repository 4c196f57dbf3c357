"""Named values from a page or a JSON document."""
