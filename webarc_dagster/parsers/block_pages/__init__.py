"""Tells a body that is only an error page or a wall from one that is the content."""

from webarc_dagster.parsers.block_pages.files import file_fault
from webarc_dagster.parsers.block_pages.pages import page_fault

__all__ = ["file_fault", "page_fault"]
