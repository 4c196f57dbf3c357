"""A project's folder: its configuration, its sources and its archive."""
