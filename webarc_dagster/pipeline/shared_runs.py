"""Tracks every machine's unfinished runs in Postgres: each has a row, and a lock while alive."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from webarc_dagster.cluster import PostgresSession, lock_number

_UNFINISHED_RUNS_QUERY = """
    SELECT id, lock IN (
        SELECT classid::int8 << 32 | objid::int8 FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND granted
    ) FROM webarc_runs
"""


@contextmanager
def track_run(
    run_id: str, retention_seconds: float, has_finished: Callable[[], bool]
) -> Iterator[frozenset[str]]:
    """Yields the ids of killed runs. The row is deleted last, so a kill at any point shows."""
    lock = lock_number(f"run {run_id}")
    with closing(PostgresSession()) as session:
        session.query("SELECT pg_advisory_lock(%s)", lock)
        session.query(
            "INSERT INTO webarc_runs VALUES (%s, %s, now()) ON CONFLICT DO NOTHING", run_id, lock
        )
        killed = [key for key, is_alive in _unfinished(session).items() if not is_alive]
        session.query(
            "DELETE FROM webarc_runs WHERE id = ANY(%s) AND started < now() - %s * interval '1s'",
            killed,
            retention_seconds,
        )
        try:
            yield frozenset(killed)
        finally:
            if has_finished():
                session.query("DELETE FROM webarc_runs WHERE id = %s", run_id)


def unfinished() -> dict[str, bool]:
    """Whether each unfinished run is alive. One that is not was killed."""
    with closing(PostgresSession()) as session:
        return _unfinished(session)


def _unfinished(session: PostgresSession) -> dict[str, bool]:
    rows = session.query(_UNFINISHED_RUNS_QUERY)
    # Locks are read later than rows, and a run may have finished normally in between.
    still_unfinished = {run_id for (run_id,) in session.query("SELECT id FROM webarc_runs")}
    return {run_id: is_alive for run_id, is_alive in rows if run_id in still_unfinished}
