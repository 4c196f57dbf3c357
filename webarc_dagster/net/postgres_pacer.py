"""Pacing among many machines: an advisory lock for each host, and a row that holds its state.

The row is on the database's clock, since the machines' clocks may disagree. Each conversion errs
by part of a round trip, and always towards a longer wait.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from webarc_dagster.cluster import PostgresSession, lock_number
from webarc_dagster.net.pacing import HostLock, PacingState

_MIN_POLL_SECONDS = 0.01
_MAX_POLL_SECONDS = 0.25
_NOW = "extract(epoch FROM clock_timestamp())::float8"
_TRY_LOCK_UNLESS_QUEUED = """
    SELECT CASE WHEN pg_try_advisory_xact_lock(%s) THEN pg_try_advisory_lock(%s) ELSE false END
"""


class PostgresPacer:
    def __init__(self) -> None:
        self._session: PostgresSession | None = None

    @asynccontextmanager
    async def lock(self, host: str, timeout: float) -> AsyncIterator[HostLock]:
        session = self._session = self._session or PostgresSession()
        lock, queue = lock_number(f"host {host}"), lock_number(f"queue {host}")
        # A waiter holds the queue's lock, so whoever just had the host cannot take it again first.
        if not session.query(_TRY_LOCK_UNLESS_QUEUED, queue, lock)[0][0]:
            async with asyncio.timeout(timeout):
                await _wait_for_lock(session, queue)
                try:
                    await _wait_for_lock(session, lock)
                finally:
                    session.query("SELECT pg_advisory_unlock(%s)", queue)
        try:
            yield _RowHostLock(session, host)
        finally:
            session.query("SELECT pg_advisory_unlock(%s)", lock)

    async def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None


class _RowHostLock:
    def __init__(self, session: PostgresSession, host: str) -> None:
        self._session = session
        self._host = host
        self.state = PacingState()
        query = f"SELECT ledger, {_NOW} - saved FROM webarc_hosts WHERE host = %s"
        for relative_state, since_saved in session.query(query, host):
            self.state = PacingState.from_json(relative_state).shifted(time.time() - since_saved)

    def save(self) -> None:
        self._session.query(
            f"INSERT INTO webarc_hosts VALUES (%s, %s, {_NOW}) ON CONFLICT (host) "
            "DO UPDATE SET ledger = excluded.ledger, saved = excluded.saved",
            self._host,
            json.dumps(self.state.shifted(-time.time()).to_json()),
        )


async def _wait_for_lock(session: PostgresSession, lock: int) -> None:
    pause = _MIN_POLL_SECONDS
    while not session.query("SELECT pg_try_advisory_lock(%s)", lock)[0][0]:
        await asyncio.sleep(pause)
        pause = min(2 * pause, _MAX_POLL_SECONDS)  # Hundreds of hosts may be awaited at once.
