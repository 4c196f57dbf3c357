"""An accelerator for Dagster's SQLite event log, with the same schema and query results.

The stock class opens a new engine for each query and a transaction for each event. This one keeps
its engine and writes partition events in batches. webarc is correct without it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as db
from dagster import DagsterEventType, EventLogEntry
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable

_BATCHED_TYPES = (
    DagsterEventType.ASSET_MATERIALIZATION,
    DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
    DagsterEventType.ASSET_OBSERVATION,
)
_MAX_PENDING_EVENTS = 500
_MAX_WAIT_SECONDS = 1.0


class BatchingEventLogStorage(ConsolidatedSqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._pending: list[EventLogEntry] = []
        self._flush_lock = threading.RLock()
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @cached_property
    def _engine(self) -> db.Engine:
        engine = db.create_engine(self._conn_string, max_overflow=-1, connect_args={"timeout": 60})
        # A power cut may lose the last events, which the archive restores, but corrupts nothing.
        db.event.listen(engine, "connect", lambda it, _: it.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def _connect(self) -> Iterator[db.Connection]:
        self._flush()  # So every other read and write comes after the pending events.
        with self._engine.begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables:
            self._tables = set(db.inspect(self._engine).get_table_names())
        return table_name in self._tables

    def store_event(self, event: EventLogEntry) -> None:
        if (
            event.dagster_event_type not in _BATCHED_TYPES
            or not event.get_dagster_event().partition
        ):
            super().store_event(event)
            return
        with self._flush_lock:
            self._pending.append(event)
            if len(self._pending) == 1:
                timer = threading.Timer(_MAX_WAIT_SECONDS, self._flush)
                timer.daemon = True
                timer.start()
            elif len(self._pending) >= _MAX_PENDING_EVENTS:
                self._flush()

    def _flush(self) -> None:
        with self._flush_lock:
            if not (events := self._pending):
                return
            table, rows = SqlEventLogStorageTable, list(map(self._event_to_row, events))
            with self._engine.begin() as connection:
                connection.execute(table.insert(), rows)
                # SQLite has one writer at a time, so the ids of one transaction are consecutive.
                last = connection.execute(db.select(db.func.max(table.c.id))).scalar_one()
                ids = range(last - len(events) + 1, last + 1)
                self._store_asset_event_tags(connection, events, ids)
                kinds = ((row["asset_key"], row["dagster_event_type"]) for row in rows)
                for newest in sorted({kind: i for i, kind in enumerate(kinds)}.values()):
                    self._store_asset_event(connection, events[newest], ids[newest])
            self._pending = []

    # The stock watcher waits for the database file to change, but an open engine writes to a WAL.
    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._flush()
        self._watcher.close()
        self._engine.dispose()
