"""The archive as tables, and as WARC."""

from webarc_dagster.export.api import ExportedFile, export, export_to, frame, rows

__all__ = ["ExportedFile", "export", "export_to", "frame", "rows"]
