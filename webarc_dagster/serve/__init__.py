"""Serves the archive to agents (the MCP server) and to browsers (the HTML report)."""
