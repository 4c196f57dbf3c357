"""The archive as tables, and as WARC."""

from webarc_dagster.export.api import Exported, export, export_to, frame, rows

__all__ = ["Exported", "export", "export_to", "frame", "rows"]
