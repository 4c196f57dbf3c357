"""HTML to Markdown, in steps, so that others can inspect the tree in between."""

from webarc_dagster.parsers.html.page import HtmlPage, parse

__all__ = ["HtmlPage", "parse"]
