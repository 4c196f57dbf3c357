"""One word for how a target is doing, and one sentence for why."""

from dataclasses import dataclass
from enum import Enum

from webarc_dagster.clock import later, now
from webarc_dagster.pipeline.status import Status

RECENT_DAYS = 30


class Health(Enum):
    """In the order in which they deserve a look."""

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


def health_of(row: Status) -> HealthNote:
    if row.is_past:
        return HealthNote(Health.retired, "No longer listed")
    if row.outcome is None:
        return HealthNote(Health.waiting)
    if row.is_bad:
        return HealthNote(Health.broken, trouble(row.outcome, row.reason))
    if row.overdue:
        return HealthNote(Health.attention, "Overdue")
    if row.moved_to:
        return HealthNote(Health.attention, "Moved")
    if not row.is_well:
        return HealthNote(Health.attention, "Unreadable")
    is_recent = row.changed_at and later(row.changed_at, RECENT_DAYS * 86400) > now()
    return HealthNote(Health.changed if is_recent and row.versions > 1 else Health.healthy)


def trouble(outcome: str, reason: str | None) -> str:
    return f"{outcome.capitalize()} ({reason})" if reason else outcome.capitalize()
