"""What everyone who fetches from a host shares: whose turn it is, and what wait is owed."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

MAX_PAUSE_SECONDS = 7 * 86_400.0  # A longer Retry-After or Crawl-delay counts as this.
_PAUSE_REMEMBERED_SECONDS = 70 * 86_400


@dataclass(slots=True)
class PacingState:
    """Each wait is a start and a length, so that a clock set back cannot stretch it."""

    ended: float = 0  # When the last response ended, in epoch seconds.
    gap: float = 0  # What its reader owed the host after that.
    asking: bool = False  # Still true when the holder was killed in mid-request.
    # By port: a Retry-After, or a Crawl-delay too long for one run. One that has ended stays
    # until the next request, because it is what earns a visit.
    pauses: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def from_plain(cls, plain: Any) -> "PacingState":
        ended, gap, asking, pauses = plain
        waits = {port: (float(since), float(length)) for port, (since, length) in pauses.items()}
        return cls(float(ended), float(gap), bool(asking), waits)

    def plain(self) -> list[object]:
        return [self.ended, self.gap, self.asking, self.pauses]

    def shifted(self, seconds: float) -> "PacingState":
        """The same on a clock that is so much ahead."""
        pauses = {port: (since + seconds, length) for port, (since, length) in self.pauses.items()}
        return PacingState(self.ended + seconds, self.gap, self.asking, pauses)

    def settle(self, now: float) -> None:
        self.ended = now if self.asking else min(self.ended, now)
        self.asking = False
        self.pauses = {
            port: (min(since, now), length)
            for port, (since, length) in self.pauses.items()
            if since + length > now - _PAUSE_REMEMBERED_SECONDS
        }


class HostLock(Protocol):
    state: PacingState

    def save(self) -> None:
        """Publish the ledger to whoever has the next turn."""


class Pacer(Protocol):
    def turn(self, host: str, patience: float) -> AbstractAsyncContextManager[HostLock]:
        """Hold the host alone. Raises TimeoutError if others keep it for `patience` seconds."""

    async def close(self) -> None: ...
