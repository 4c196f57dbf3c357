"""Asks an origin's robots.txt before any page, once however many tasks want to know."""

from dataclasses import replace

from webarc_dagster.model import FetchFailure
from webarc_dagster.net.errors import FetchError
from webarc_dagster.net.hosts import Host, Hosts
from webarc_dagster.net.location import Location, Origin, redirect_location
from webarc_dagster.net.policy import AGENT
from webarc_dagster.net.response import Response
from webarc_dagster.net.robots import Robots, parse_robots
from webarc_dagster.net.robots_cache import RobotsCache
from webarc_dagster.net.sender import RequestContext, Sender

_MOST_REDIRECTS = 10
_SILENCES_THAT_RAISE_DOUBT = 2
# These say more about the target than `robots_unreachable` would.
_OWN_REASONS = {"private_address", "host_denied", "tls", "challenge"}


class RobotsGate:
    def __init__(self, sender: Sender, hosts: Hosts) -> None:
        self._sender = sender
        self._hosts = hosts
        self._cache = RobotsCache()

    async def require(self, visit: RequestContext, host: Host, location: Location) -> Robots:
        origin = location.origin
        async with host.reading_robots:
            verdict = self._cache.get(origin)
            if verdict is None or (isinstance(verdict, Robots) and _may_be_dead(host, origin)):
                verdict = await self._verdict(visit, host, origin)
                self._cache.put(origin, verdict)
        if isinstance(verdict, FetchFailure):
            raise FetchError(verdict.reason, verdict.detail, verdict.status)
        host.crawl_delays[origin.scheme, origin.port] = verdict.crawl_delay
        if not verdict.allows(str(location)):
            raise FetchError("robots", f"{origin}/robots.txt forbids {location}")
        return verdict

    async def _verdict(
        self, visit: RequestContext, host: Host, origin: Origin
    ) -> Robots | FetchFailure:
        try:
            # A copy: where robots.txt redirects says nothing about the page's own path.
            return await self._fetch(replace(visit), host, origin)
        except FetchError as stop:
            if stop.failure.reason == "deferred":
                raise
            if stop.failure.reason in _OWN_REASONS:
                return stop.failure
            detail = f"nothing is fetched until robots.txt can be read: {stop.failure.detail}"
            return FetchFailure("robots_unreachable", detail)

    async def _fetch(self, visit: RequestContext, owner: Host, origin: Origin) -> Robots:
        location = Location(origin, "/robots.txt")
        robots: Robots | None = None

        def read(response: Response) -> None:
            nonlocal robots
            if response.body:
                with response.body.file as file:
                    robots = parse_robots(file.read(), AGENT)
                owner.crawl_delays[origin.scheme, origin.port] = robots.crawl_delay

        for _ in range(_MOST_REDIRECTS + 1):
            self._sender.policy.admit(location.origin.host)
            with self._hosts.use(location.origin.host) as host:
                response = await self._sender.send(visit, host, location, {}, read)
            if robots:
                return robots
            if 400 <= response.status < 500 and response.status != 429:
                return Robots(found=False)
            if not response.redirect:
                raise response.failure(location)
            visit.after_https |= location.origin.scheme == "https"
            location = redirect_location(location, response.redirect)
        raise FetchError("too_many_redirects", f"{origin}/robots.txt redirects without end")


def _may_be_dead(host: Host, origin: Origin) -> bool:
    """Asking again tells a dead host, whose other targets then fail at once, from bad pages."""
    health = host.health.get(origin.port)
    return health is not None and health.silent == _SILENCES_THAT_RAISE_DOUBT
