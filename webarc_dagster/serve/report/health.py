"""Classifies a target's health, with a short reason."""

from dataclasses import dataclass
from enum import Enum

from webarc_dagster.clock import later, now
from webarc_dagster.pipeline.status import Status

RECENT_DAYS = 30


class Health(Enum):
    """The most urgent first."""

    broken = "Broken"
    attention = "Needs a look"
    changed = "Changed"
    healthy = "Healthy"
    waiting = "Not fetched"
    retired = "Retired"


@dataclass(frozen=True, slots=True)
class HealthNote:
    health: Health
    summary: str = ""


def health_of(status: Status) -> HealthNote:
    if status.is_inactive:
        return HealthNote(Health.retired, "No longer listed")
    if status.outcome is None:
        return HealthNote(Health.waiting)
    if status.is_bad:
        return HealthNote(Health.broken, outcome_label(status.outcome, status.reason))
    if status.overdue:
        return HealthNote(Health.attention, "Overdue")
    if status.moved_to:
        return HealthNote(Health.attention, "Moved")
    if not status.is_healthy:
        return HealthNote(Health.attention, "Unreadable")
    is_recent = status.changed_at and later(status.changed_at, RECENT_DAYS * 86400) > now()
    return HealthNote(Health.changed if is_recent and status.versions > 1 else Health.healthy)


def outcome_label(outcome: str, reason: str | None) -> str:
    return f"{outcome.capitalize()} ({reason})" if reason else outcome.capitalize()
