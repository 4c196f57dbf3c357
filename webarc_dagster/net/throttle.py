"""When the next request to a host may start: the delay, Crawl-delay and Retry-After.

A Crawl-delay above max_wait cannot be waited out within a run, and every run starts with
robots.txt, so kept between all requests it would admit no page, ever. It is kept between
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
_PATIENCE_SECONDS = 120
_SECOND_PATIENCE_SECONDS = 0.05


class Throttle:
    def __init__(self, pacer: Pacer, pauses: MutableMapping[str, float], max_wait: float) -> None:
        self._pacer = pacer
        self._pauses = pauses
        self._max_wait = max_wait

    def too_slow_for_a_run(self, host: Host, delay: float) -> bool:
        return _gap(host, delay) > max(self._max_wait, delay)

    @asynccontextmanager
    async def turn(
        self, host: Host, port: int, delay: float, visiting: bool
    ) -> AsyncIterator[PacingState]:
        """Wait, then hold the host for one request. `visiting`: it continues an earned visit."""
        async with host.turn, AsyncExitStack() as held:
            patience = self._max_wait + delay + _PATIENCE_SECONDS
            try:
                turn = await held.enter_async_context(
                    self._pacer.turn(
                        host.name, _SECOND_PATIENCE_SECONDS if host.held_elsewhere else patience
                    )
                )
            except TimeoutError:
                host.held_elsewhere = True
                raise FetchError(
                    "deferred", f"another webarc process is holding {host.name}"
                ) from None
            host.held_elsewhere = False
            await self._wait(turn, host, port, delay, visiting)
            state = turn.state
            state.gap, state.asking = self._short_gap(host, delay), True
            turn.save()
            try:
                yield state
            finally:
                # The request may have been for robots.txt, and have raised the gap.
                state.gap, state.asking = self._short_gap(host, delay), False
                state.ended = time.time()
                if self.too_slow_for_a_run(host, delay):
                    self._record(state, host, port, _gap(host, delay))
                turn.save()

    def pause(self, state: PacingState, host: Host, port: int, seconds: float) -> None:
        """Leave the whole host alone. Stops the request if that is too long for this run."""
        until = self._record(state, host, port, min(seconds, MAX_PAUSE_SECONDS))
        host.visit_earned = False
        if seconds > self._max_wait:
            raise _deferred(host, until)

    async def _wait(
        self, turn: HostLock, host: Host, port: int, delay: float, visiting: bool
    ) -> None:
        now, state = time.time(), turn.state
        state.settle(now)
        longest = max(self._max_wait, delay)
        gap = _gap(host, delay)
        paused_until = max(sum(state.pauses.get(str(port), ())), self._recorded(host, now))
        if (visiting or host.visit_earned) and gap > longest:
            gap, paused_until = longest, 0
        until = max(paused_until, state.ended + max(gap, state.gap))
        if paused_until > now + self._max_wait or until > now + longest:
            turn.save()  # As settled, or a clock set back would defer for ever.
            raise _deferred(host, until)
        if until > now:
            await asyncio.sleep(until - now)
        if paused_until:
            host.visit_earned = not visiting
            state.pauses.pop(str(port), None)
            self._pauses.pop(host.name, None)

    def _short_gap(self, host: Host, delay: float) -> float:
        """A gap too long for a run is recorded as a pause instead."""
        return delay if self.too_slow_for_a_run(host, delay) else _gap(host, delay)

    def _recorded(self, host: Host, now: float) -> float:
        until = self._pauses.get(host.name, 0)
        if not until <= now + MAX_PAUSE_SECONDS:
            until = self._pauses[host.name] = now if math.isnan(until) else now + MAX_PAUSE_SECONDS
        return until

    def _record(self, state: PacingState, host: Host, port: int, seconds: float) -> float:
        now = time.time()
        until = self._pauses[host.name] = max(now + seconds, self._recorded(host, now))
        state.pauses[str(port)] = (now, until - now)
        return until


def _gap(host: Host, delay: float) -> float:
    return max(delay, min(max(host.crawl_delays.values(), default=0), MAX_PAUSE_SECONDS))


def _deferred(host: Host, until: float) -> FetchError:
    when = datetime.fromtimestamp(math.ceil(until), UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    return FetchError(
        "deferred",
        f"{host.name} asks for a longer wait than fetch.max_wait (by Retry-After or "
        f"Crawl-delay); a run after {when} will ask again",
    )
