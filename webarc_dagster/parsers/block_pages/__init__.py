"""Detects bodies that are only an error page or a block page, such as a login or a bot check."""

from webarc_dagster.parsers.block_pages.files import file_fault
from webarc_dagster.parsers.block_pages.pages import page_fault

__all__ = ["file_fault", "page_fault"]
