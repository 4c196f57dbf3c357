"""Gets the answer for one hop: the headers it may carry, its turn, and bounded retries."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from webarc_dagster.config import FetchSettings
from webarc_dagster.model import KnownBody
from webarc_dagster.net.errors import FetchError
from webarc_dagster.net.hosts import FailureCounts, Host
from webarc_dagster.net.location import Location, Origin
from webarc_dagster.net.policy import Policy
from webarc_dagster.net.response import Response
from webarc_dagster.net.robots import ROBOTS_BYTES
from webarc_dagster.net.throttle import Throttle
from webarc_dagster.net.transport import Request, StaleConnection, Transport

_FIRST_BACKOFF_SECONDS = 0.25
_FAILURES_THAT_END_RETRIES = 2
_MOST_THROTTLED = 3
_MOST_SILENT = 10
_REST_SECONDS = 300


@dataclass(slots=True)
class RequestContext:
    """What the requests made for one listed URL share."""

    listed: Location
    known: KnownBody | None = None
    after_https: bool = False
    earned: set[str] = field(default_factory=set)  # Hosts whose earned visit this is.


@dataclass(frozen=True, slots=True)
class Sender:
    fetch: FetchSettings
    policy: Policy
    throttle: Throttle
    transport: Transport

    async def send(
        self,
        visit: RequestContext,
        host: Host,
        location: Location,
        conditions: Mapping[str, str],
        read_robots: Callable[[Response], None] | None = None,
    ) -> Response:
        """`read_robots` runs within the turn, so a Crawl-delay binds the very next request."""
        health = host.health.setdefault(location.origin.port, FailureCounts())
        if time.monotonic() < health.resting_until:
            raise FetchError(
                "deferred", f"{location.origin} keeps failing; a later run will ask again"
            )
        retries = self.fetch.retries if health.failed < _FAILURES_THAT_END_RETRIES else 0
        attempt, reconnected = 0, False
        while True:
            try:
                result: Response | FetchError = await self._once(
                    visit, host, location, conditions, read_robots
                )
            except FetchError as stop:
                result = stop
            if isinstance(result, StaleConnection) and not reconnected:
                reconnected = True
                continue
            again = result.retry if isinstance(result, FetchError) else result.worth_retrying
            slow = self.throttle.too_slow_for_a_run(host, self.policy.limits(location.origin).delay)
            if not again or slow or attempt == retries:
                break
            await asyncio.sleep(min(_FIRST_BACKOFF_SECONDS * 2**attempt, self.fetch.max_wait))
            attempt += 1
        if read_robots is None:
            _note(health, result)
        if isinstance(result, FetchError):
            raise result
        return result

    async def _once(
        self,
        visit: RequestContext,
        host: Host,
        location: Location,
        conditions: Mapping[str, str],
        read_robots: Callable[[Response], None] | None,
    ) -> Response:
        port, limits = location.origin.port, self.policy.limits(location.origin)
        async with self.throttle.turn(host, port, limits.delay, host.name in visit.earned) as state:
            if host.visit_earned and read_robots is None:
                host.visit_earned = False
                visit.earned.add(host.name)
            headers = {**self._headers(visit, host, location), **conditions}
            # One byte over, by which the parser knows that the file was cut.
            first_bytes = ROBOTS_BYTES + 1 if read_robots else None
            known = None if read_robots else visit.known
            response = await self.transport.exchange(
                Request(location, headers, limits, first_bytes, known)
            )
            host.cookies.take(location, response)
            if read_robots:
                read_robots(response)
            if seconds := response.retry_after:
                visit.earned.discard(host.name)
                self.throttle.pause(state, host, port, seconds)
        return response

    def _headers(self, visit: RequestContext, host: Host, location: Location) -> dict[str, str]:
        origin = location.origin
        headers = {
            "host": origin.authority,
            "user-agent": self.policy.user_agent,
            "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "accept-encoding": "gzip",
            **self.policy.headers(origin, visit.listed.origin, visit.after_https),
        }
        if basic_auth := location.basic_auth or _listed_auth(visit, origin):
            headers["authorization"] = basic_auth
        if cookies := host.cookies.header(location):
            headers["cookie"] = "; ".join(filter(None, (headers.get("cookie"), cookies)))
        return headers


def _listed_auth(visit: RequestContext, origin: Origin) -> str | None:
    return visit.listed.basic_auth if origin == visit.listed.origin else None


def _note(health: FailureCounts, result: Response | FetchError) -> None:
    if isinstance(result, FetchError) and result.failure.reason == "deferred":
        return
    silent = isinstance(result, FetchError) and result.failure.reason in ("timeout", "network")
    faulty = isinstance(result, Response) and result.worth_retrying
    throttled = (
        isinstance(result, Response) and faulty and (result.status == 429 or result.retry_after)
    )
    health.failed = health.failed + 1 if silent or faulty else 0
    health.silent = health.silent + 1 if silent else 0
    health.throttled = health.throttled + 1 if throttled else 0
    if health.silent >= _MOST_SILENT or health.throttled >= _MOST_THROTTLED:
        health.resting_until = time.monotonic() + _REST_SECONDS
