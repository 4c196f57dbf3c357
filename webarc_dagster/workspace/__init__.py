"""The workspace: a project's configuration, sources and archive."""
