"""Dagster's run queue for the project's own instance, with no wait before a backfill starts.

The daemon looks for new backfills every 30 seconds, longer than most of ours take, and has no
setting for that. webarc is correct without this.
"""

from dagster import QueuedRunCoordinator
from dagster._daemon import controller

__all__ = ["QueuedRunCoordinator"]

controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 1
