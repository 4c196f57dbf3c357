"""An archive in a Git repository."""
