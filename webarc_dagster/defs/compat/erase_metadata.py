"""Erases a key's previews, diffs and fields from the project's own Dagster log.

Dagster can wipe an asset but not one partition, and leaves what it deletes in the file.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from webarc_dagster.errors import WebarcError

_LOG = "dagster/history/event_log.db"
_EVENT = "dagster_event.event_specific_data.materialization"
_PLACES = (
    ("event_logs", "event", f"$.{_EVENT}"),
    ("asset_keys", "last_materialization", f"$.event_log_entry.{_EVENT}"),
)


def erase_metadata(state_dir: Path, key: str) -> None:
    """The events stay, with no metadata, so the rest of the asset's record is undisturbed."""
    if not (log := state_dir / _LOG).exists():
        return
    try:
        with closing(sqlite3.connect(log, timeout=60, isolation_level=None)) as database:
            for table, column, event in _PLACES:
                database.execute(
                    f"UPDATE {table} SET {column} = "
                    f"json_replace({column}, '{event}.metadata_entries', json('[]')) "
                    f"WHERE json_extract({column}, '{event}.partition') = ?",
                    (key,),
                )
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.Error as error:
        raise WebarcError(
            f"{key} is purged, but its previews are still in {log}: {error}; delete that folder"
        ) from error
