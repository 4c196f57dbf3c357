"""What everyone who fetches from a host shares: its lock, and how long the next request waits."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

MAX_PAUSE_SECONDS = 7 * 86_400.0  # A longer Retry-After or Crawl-delay counts as this.
_KEEP_EXPIRED_PAUSE_SECONDS = 70 * 86_400


@dataclass(slots=True)
class PacingState:
    """Each wait is a start and a length, so that a clock set back cannot stretch it."""

    ended_at: float = 0  # When the last response ended, in epoch seconds.
    gap: float = 0  # Seconds that must pass after that, before the next request.
    in_flight: bool = False  # Still true when the holder was killed in mid-request.
    # By port: a Retry-After, or a Crawl-delay too long for one run. One that has ended stays
    # until the next request, because it is what permits a visit.
    pauses: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Any) -> "PacingState":
        ended, gap, in_flight, pauses = stored
        waits = {port: (float(since), float(length)) for port, (since, length) in pauses.items()}
        return cls(float(ended), float(gap), bool(in_flight), waits)

    def to_json(self) -> list[object]:
        return [self.ended_at, self.gap, self.in_flight, self.pauses]

    def shifted(self, seconds: float) -> "PacingState":
        """The same state on a clock that is this many seconds ahead."""
        pauses = {port: (since + seconds, length) for port, (since, length) in self.pauses.items()}
        return PacingState(self.ended_at + seconds, self.gap, self.in_flight, pauses)

    def normalise(self, now: float) -> None:
        """Allow for a killed holder and a clock set back, and drop pauses that ended long ago."""
        self.ended_at = now if self.in_flight else min(self.ended_at, now)
        self.in_flight = False
        self.pauses = {
            port: (min(since, now), length)
            for port, (since, length) in self.pauses.items()
            if since + length > now - _KEEP_EXPIRED_PAUSE_SECONDS
        }


class HostLock(Protocol):
    state: PacingState

    def save(self) -> None:
        """Save the state for whoever takes the lock next."""


class Pacer(Protocol):
    def lock(self, host: str, timeout: float) -> AbstractAsyncContextManager[HostLock]:
        """Lock the host. Raises TimeoutError if others keep it for `timeout` seconds."""

    async def close(self) -> None: ...
