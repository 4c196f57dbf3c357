"""Servers, projects and fixtures that tests of several packages share."""
