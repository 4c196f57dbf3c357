"""The unfinished runs of all machines, in the cluster's Postgres: a row, and a lock while alive."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from webarc_dagster.cluster import Session, lock_number

_UNFINISHED = """
    SELECT id, lock IN (
        SELECT classid::int8 << 32 | objid::int8 FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND granted
    ) FROM webarc_runs
"""


@contextmanager
def track_run(
    run_id: str, remembered_for: float, has_finished: Callable[[], bool]
) -> Iterator[frozenset[str]]:
    """Gives the ids of killed runs. The row stays to the very end, so that any death shows."""
    lock = lock_number(f"run {run_id}")
    with closing(Session()) as session:
        session.query("SELECT pg_advisory_lock(%s)", lock)
        session.query(
            "INSERT INTO webarc_runs VALUES (%s, %s, now()) ON CONFLICT DO NOTHING", run_id, lock
        )
        killed = [key for key, is_alive in _unfinished(session).items() if not is_alive]
        session.query(
            "DELETE FROM webarc_runs WHERE id = ANY(%s) AND started < now() - %s * interval '1s'",
            killed,
            remembered_for,
        )
        try:
            yield frozenset(killed)
        finally:
            if has_finished():
                session.query("DELETE FROM webarc_runs WHERE id = %s", run_id)


def unfinished() -> dict[str, bool]:
    """Whether each is alive. One that is not was killed."""
    with closing(Session()) as session:
        return _unfinished(session)


def _unfinished(session: Session) -> dict[str, bool]:
    found = session.query(_UNFINISHED)
    # Locks are read later than rows, and a run may have ended well in between.
    still = {run_id for (run_id,) in session.query("SELECT id FROM webarc_runs")}
    return {run_id: is_alive for run_id, is_alive in found if run_id in still}
