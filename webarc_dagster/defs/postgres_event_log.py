"""Dagster's Postgres event log, extended to store a backfill's planned events in batches.

Before a backfill's run is queued, Dagster logs an event for each partition of each asset, and the
stock class opens two connections for each. Dagster batches only if DAGSTER_EVENT_BATCH_SIZE is set.
webarc is correct without this class.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Self

from dagster import AssetKey, DagsterEventType, EventLogEntry
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable
from dagster_postgres.event_log import PostgresEventLogStorage
from dagster_postgres.utils import get_token_provider_from_config, pg_url_from_config


class BatchingPostgresEventLogStorage(PostgresEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        creates_tables = config_value.get("should_autocreate_tables", True)
        tokens = get_token_provider_from_config(config_value)
        return cls(pg_url_from_config(config_value), creates_tables, inst_data, tokens)

    def store_event_batch(self, events: Sequence[EventLogEntry]) -> None:
        for planned_asset, group in groupby(events, _planned_asset):
            if planned_asset:
                self._store_plan(list(group))
            else:
                super().store_event_batch(list(group))

    def _store_plan(self, events: Sequence[EventLogEntry]) -> None:
        insert = self.prepare_insert_event_batch(events).returning(SqlEventLogStorageTable.c.id)
        with self.index_transaction() as connection:
            newest = max(connection.execute(insert).scalars())
            self._store_asset_event(connection, events[-1], newest)


def _planned_asset(event: EventLogEntry) -> AssetKey | None:
    is_plan = event.dagster_event_type is DagsterEventType.ASSET_MATERIALIZATION_PLANNED
    return event.get_dagster_event().asset_key if is_plan else None
