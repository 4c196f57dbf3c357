"""What one run remembers about each host, for a bounded number of idle hosts."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from webarc_dagster.net.cookies import HostCookies

_MOST_IDLE_HOSTS = 2048


@dataclass(slots=True)
class FailureCounts:
    """How many requests in a row, after their retries, ended in each way."""

    failed: int = 0
    silent: int = 0
    throttled: int = 0
    resting_until: float = 0  # On the monotonic clock.


@dataclass(slots=True, eq=False)
class Host:
    name: str
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    reading_robots: asyncio.Lock = field(default_factory=asyncio.Lock)
    cookies: HostCookies = field(default_factory=HostCookies)
    health: dict[int, FailureCounts] = field(default_factory=dict)  # By port.
    crawl_delays: dict[tuple[str, int], float] = field(default_factory=dict)  # By scheme and port.
    visit_earned: bool = False  # A wait too long for one run has passed, and no page has used it.
    held_elsewhere: bool = False  # Another process outlasted our patience last time.
    users: int = 0


class Hosts:
    def __init__(self) -> None:
        self._busy: dict[str, Host] = {}
        self._idle: OrderedDict[str, Host] = OrderedDict()

    @contextmanager
    def use(self, name: str) -> Iterator[Host]:
        host = self._busy[name] = self._busy.get(name) or self._idle.pop(name, None) or Host(name)
        host.users += 1
        try:
            yield host
        finally:
            host.users -= 1
            if not host.users:
                self._idle[name] = self._busy.pop(name)
                if len(self._idle) > _MOST_IDLE_HOSTS:
                    self._idle.popitem(last=False)
