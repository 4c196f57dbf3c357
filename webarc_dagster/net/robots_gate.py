"""Checks an origin's robots.txt before any page, and fetches it once however many tasks need it."""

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

_MAX_REDIRECTS = 10
_NO_RESPONSES_BEFORE_REFETCH = 2
# These say more about the target than `robots_unreachable` would.
_SPECIFIC_REASONS = {"private_address", "host_denied", "tls", "challenge"}


class RobotsGate:
    def __init__(self, sender: Sender, hosts: Hosts) -> None:
        self._sender = sender
        self._hosts = hosts
        self._cache = RobotsCache()

    async def require(self, context: RequestContext, host: Host, location: Location) -> Robots:
        origin = location.origin
        async with host.robots_lock:
            result = self._cache.get(origin)
            if result is None or (isinstance(result, Robots) and _may_be_dead(host, origin)):
                result = await self._fetch_or_failure(context, host, origin)
                self._cache.put(origin, result)
        if isinstance(result, FetchFailure):
            raise FetchError(result.reason, result.detail, result.status)
        host.crawl_delays[origin.scheme, origin.port] = result.crawl_delay
        if not result.allows(str(location)):
            raise FetchError("robots", f"{origin}/robots.txt forbids {location}")
        return result

    async def _fetch_or_failure(
        self, context: RequestContext, host: Host, origin: Origin
    ) -> Robots | FetchFailure:
        try:
            # A copy: where robots.txt redirects says nothing about the page's own path.
            return await self._fetch(replace(context), host, origin)
        except FetchError as error:
            if error.failure.reason == "deferred":
                raise
            if error.failure.reason in _SPECIFIC_REASONS:
                return error.failure
            detail = f"nothing is fetched until robots.txt can be read: {error.failure.detail}"
            return FetchFailure("robots_unreachable", detail)

    async def _fetch(self, context: RequestContext, origin_host: Host, origin: Origin) -> Robots:
        location = Location(origin, "/robots.txt")
        robots: Robots | None = None

        def read(response: Response) -> None:
            nonlocal robots
            if response.body:
                with response.body.file as file:
                    robots = parse_robots(file.read(), AGENT)
                origin_host.crawl_delays[origin.scheme, origin.port] = robots.crawl_delay

        for _ in range(_MAX_REDIRECTS + 1):
            self._sender.policy.check_host(location.origin.host)
            with self._hosts.use(location.origin.host) as host:
                response = await self._sender.send(context, host, location, {}, read)
            if robots:
                return robots
            if 400 <= response.status < 500 and response.status != 429:
                return Robots(found=False)
            if not response.redirect:
                raise response.failure(location)
            context.after_https |= location.origin.scheme == "https"
            location = redirect_location(location, response.redirect)
        raise FetchError("too_many_redirects", f"{origin}/robots.txt redirects without end")


def _may_be_dead(host: Host, origin: Origin) -> bool:
    """Refetching robots.txt tells bad pages from a dead host, whose targets then fail at once."""
    counts = host.failures.get(origin.port)
    return counts is not None and counts.no_response == _NO_RESPONSES_BEFORE_REFETCH
