"""The Postgres through which several machines take turns at hosts and see each other's runs.

Its locks belong to a connection, so they end with their process or machine, however that ends.
"""

import os
import re
from hashlib import sha256
from typing import Any

from webarc_dagster.errors import ConfigError, WebarcError

POSTGRES_VARIABLE = "WEBARC_POSTGRES_URL"

_CREATE_TABLES = """
    SELECT pg_advisory_xact_lock(%s);
    CREATE TABLE IF NOT EXISTS webarc_hosts (host text PRIMARY KEY, ledger jsonb, saved float8);
    CREATE TABLE IF NOT EXISTS webarc_runs (id text PRIMARY KEY, lock int8, started timestamptz)
"""
# The server drops the connection of a machine that has vanished within half a minute.
_SESSION_SETTINGS = """
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET synchronous_commit = off; SET statement_timeout = '30s'
"""


def is_cluster() -> bool:
    return bool(os.environ.get(POSTGRES_VARIABLE))


def is_worker() -> bool:
    """A worker's project folder is a copy that nobody reads."""
    return os.environ.get("WEBARC_WORKER", "") not in ("", "0")


def lock_number(name: str) -> int:
    return int.from_bytes(sha256(f"webarc {name}".encode()).digest()[:8]) >> 1


class PostgresSession:
    def __init__(self) -> None:
        try:
            import psycopg2
        except ImportError:
            raise ConfigError(f"{POSTGRES_VARIABLE} needs webarc's `cluster` extra") from None
        self._driver_error = psycopg2.Error
        url = re.sub(r"^(\w+)\+\w+:", r"\1:", os.environ[POSTGRES_VARIABLE])  # Without a driver.
        try:
            self._connection = psycopg2.connect(url, connect_timeout=15, tcp_user_timeout=30_000)
        except psycopg2.ProgrammingError:  # Its message would quote the password.
            raise ConfigError(f"{POSTGRES_VARIABLE} is not a postgresql:// URL") from None
        except psycopg2.Error as error:
            raise _postgres_error(error) from None
        self._connection.autocommit = True
        self.query(_SESSION_SETTINGS)
        if not self.query("SELECT to_regclass('webarc_runs')")[0][0]:
            self.query(_CREATE_TABLES, lock_number("tables"))

    def query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(statement, values)
                return list(cursor) if cursor.description else []
        except self._driver_error as error:
            raise _postgres_error(error) from None

    def close(self) -> None:
        self._connection.close()


def _postgres_error(error: Exception) -> WebarcError:
    cause = str(error).strip().partition("\n")[0]
    return WebarcError(f"the Postgres in {POSTGRES_VARIABLE} failed: {cause}")
