"""When the next request to a host may start: the delay, Crawl-delay and Retry-After.

A Crawl-delay above max_wait cannot be waited out within a run, and every run starts with
robots.txt, so applying it between all requests would never let a page through. It applies between
visits instead. Once it has passed in full, one target may go ahead, and that target's own
requests (robots.txt, redirects, the page) are max_wait apart.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, MutableMapping
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime

from webarc_dagster.net.errors import FetchError
from webarc_dagster.net.hosts import Host
from webarc_dagster.net.pacing import MAX_PAUSE_SECONDS, HostLock, Pacer, PacingState

# Beyond max_wait: time for another process's request, but not for a suspended process.
LOCK_GRACE_SECONDS = 120
_REPEAT_LOCK_TIMEOUT_SECONDS = 0.05  # For a host whose lock timed out last time.


class Throttle:
    def __init__(
        self,
        pacer: Pacer,
        pauses: MutableMapping[str, float],
        max_wait: float,
        lock_grace_seconds: float,
    ) -> None:
        self._pacer = pacer
        self._pauses = pauses
        self._max_wait = max_wait
        self._lock_grace_seconds = lock_grace_seconds

    def is_too_slow_for_a_run(self, host: Host, delay: float) -> bool:
        return _gap(host, delay) > max(self._max_wait, delay)

    @asynccontextmanager
    async def request_slot(
        self, host: Host, port: int, delay: float, visiting: bool
    ) -> AsyncIterator[PacingState]:
        """Wait, then lock the host for one request. `visiting`: its target used `visit_due`."""
        async with host.request_lock, AsyncExitStack() as stack:
            timeout = self._max_wait + delay + self._lock_grace_seconds
            try:
                lock = await stack.enter_async_context(
                    self._pacer.lock(
                        host.name, _REPEAT_LOCK_TIMEOUT_SECONDS if host.lock_timed_out else timeout
                    )
                )
            except TimeoutError:
                host.lock_timed_out = True
                raise FetchError(
                    "deferred", f"another webarc process is holding {host.name}"
                ) from None
            host.lock_timed_out = False
            await self._wait(lock, host, port, delay, visiting)
            state = lock.state
            state.gap, state.in_flight = self._gap_within_run(host, delay), True
            lock.save()
            try:
                yield state
            finally:
                # The request may have been for robots.txt, and have raised the gap.
                state.gap, state.in_flight = self._gap_within_run(host, delay), False
                state.ended_at = time.time()
                if self.is_too_slow_for_a_run(host, delay):
                    self._record_pause(state, host, port, _gap(host, delay))
                lock.save()

    def pause(self, state: PacingState, host: Host, port: int, seconds: float) -> None:
        """Pause the whole host. Defers the request if the pause is too long for this run."""
        until = self._record_pause(state, host, port, min(seconds, MAX_PAUSE_SECONDS))
        host.visit_due = False
        if seconds > self._max_wait:
            raise _deferred_error(host, until)

    async def _wait(
        self, lock: HostLock, host: Host, port: int, delay: float, visiting: bool
    ) -> None:
        now, state = time.time(), lock.state
        state.normalise(now)
        max_gap = max(self._max_wait, delay)
        gap = _gap(host, delay)
        paused_until = max(sum(state.pauses.get(str(port), ())), self._paused_until(host, now))
        if (visiting or host.visit_due) and gap > max_gap:
            gap, paused_until = max_gap, 0
        until = max(paused_until, state.ended_at + max(gap, state.gap))
        if paused_until > now + self._max_wait or until > now + max_gap:
            lock.save()  # As corrected above, or a clock set back would defer for ever.
            raise _deferred_error(host, until)
        if until > now:
            await asyncio.sleep(until - now)
        if paused_until:
            host.visit_due = not visiting
            state.pauses.pop(str(port), None)
            self._pauses.pop(host.name, None)

    def _gap_within_run(self, host: Host, delay: float) -> float:
        """A gap too long for a run is recorded as a pause instead."""
        return delay if self.is_too_slow_for_a_run(host, delay) else _gap(host, delay)

    def _paused_until(self, host: Host, now: float) -> float:
        until = self._pauses.get(host.name, 0)
        if not until <= now + MAX_PAUSE_SECONDS:
            until = self._pauses[host.name] = now if math.isnan(until) else now + MAX_PAUSE_SECONDS
        return until

    def _record_pause(self, state: PacingState, host: Host, port: int, seconds: float) -> float:
        now = time.time()
        until = self._pauses[host.name] = max(now + seconds, self._paused_until(host, now))
        state.pauses[str(port)] = (now, until - now)
        return until


def _gap(host: Host, delay: float) -> float:
    return max(delay, min(max(host.crawl_delays.values(), default=0), MAX_PAUSE_SECONDS))


def _deferred_error(host: Host, until: float) -> FetchError:
    when = datetime.fromtimestamp(math.ceil(until), UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    return FetchError(
        "deferred",
        f"{host.name} asks for a longer wait than fetch.max_wait (by Retry-After or "
        f"Crawl-delay); a run after {when} will ask again",
    )
