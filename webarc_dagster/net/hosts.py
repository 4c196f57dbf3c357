"""What one run remembers about each host, for a bounded number of idle hosts."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from webarc_dagster.net.cookies import HostCookies

_MAX_IDLE_HOSTS = 2048


@dataclass(slots=True)
class FailureCounts:
    """How many requests in a row, after their retries, ended in each way."""

    failed: int = 0
    no_response: int = 0  # A timeout or a network error.
    throttled: int = 0
    cooldown_until: float = 0  # On the monotonic clock.


@dataclass(slots=True, eq=False)
class Host:
    name: str
    request_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    robots_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    cookies: HostCookies = field(default_factory=HostCookies)
    failures: dict[int, FailureCounts] = field(default_factory=dict)  # By port.
    crawl_delays: dict[tuple[str, int], float] = field(default_factory=dict)  # By scheme and port.
    visit_due: bool = False  # A wait too long for one run has passed, so one target may go.
    lock_timed_out: bool = False  # The last wait for another process's lock timed out.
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
                if len(self._idle) > _MAX_IDLE_HOSTS:
                    self._idle.popitem(last=False)
