"""One request and its response, within the caps on time and size.

This drives httpx's own HTTP/1.1 connection. A host has one request at a time, so a pool has
nothing to add, and the client's redirects, decoding and logging are what the door must avoid.
"""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass

import httpcore
import httpx

from webarc_dagster.model import KnownBody
from webarc_dagster.net.body import Body, max_encoded_size
from webarc_dagster.net.connect import Connector
from webarc_dagster.net.errors import FetchError
from webarc_dagster.net.location import Location
from webarc_dagster.net.policy import HostLimits
from webarc_dagster.net.response import Response

_BYTES_PER_EXTRA_SECOND = 50_000
_MOST_IDLE_CONNECTIONS = 256
_IDLE_SECONDS = 30
_LONGEST_DRAINED = 16_384
_DRAIN_SECONDS = 0.1
_BROKEN = (httpcore.NetworkError, httpcore.ProtocolError)

# httpcore's debug log prints response headers, with their cookies and signed URLs.
_ours = ContextVar("webarc_request", default=False)
logging.getLogger("httpcore.http11").addFilter(lambda _: not _ours.get())


class StaleConnection(FetchError):
    """The server had closed a kept connection, which says nothing about its health."""


@dataclass(frozen=True, slots=True)
class Request:
    location: Location
    headers: Mapping[str, str]
    limits: HostLimits
    first_bytes: int | None = None  # Read this much and drop the rest, whatever max_size is.
    known: KnownBody | None = None


class Transport:
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._idle: dict[str, httpcore.AsyncHTTP11Connection] = {}

    async def exchange(self, request: Request) -> Response:
        """The caller holds the host's turn."""
        token = _ours.set(True)
        try:
            async with asyncio.timeout(request.limits.timeout) as deadline:
                return await self._exchange(request, deadline)
        except TimeoutError:
            detail = (
                f"{request.location} took too long; its timeout is {request.limits.timeout:g} s"
            )
            raise FetchError("timeout", detail) from None
        finally:
            _ours.reset(token)

    async def disconnect(self, host: str) -> None:
        if connection := self._idle.pop(host, None):
            await connection.aclose()

    async def close(self) -> None:
        for host in list(self._idle):
            await self.disconnect(host)

    async def _exchange(self, ask: Request, deadline: asyncio.Timeout) -> Response:
        origin = ask.location.origin
        request = _request(ask)
        kept = self._idle.get(origin.host)
        if kept and (kept.has_expired() or not kept.can_handle_request(request.url.origin)):
            await self.disconnect(origin.host)
        kept = self._idle.pop(origin.host, None)
        connection = kept or httpcore.AsyncHTTP11Connection(
            request.url.origin,
            await self._connector.connect(origin, ask.limits.ca_file),
            _IDLE_SECONDS,
        )
        try:
            response = await connection.handle_async_request(request)
            answer = Response(response.status, httpx.Headers(response.headers, encoding="latin-1"))
            if answer.has_content:
                answer.body = await _read(ask, answer, response, deadline)
            else:
                await _drain(answer, response)
            await response.aclose()
            return answer
        except _BROKEN:
            # The library's message may quote the server's bytes, so it is left out.
            detail = f"{ask.location} closed the connection, or did not answer in HTTP"
            raise (StaleConnection if kept else FetchError)("network", detail, retry=True) from None
        finally:
            await self._put_back(origin.host, connection)

    async def _put_back(self, host: str, connection: httpcore.AsyncHTTP11Connection) -> None:
        if not connection.is_idle():
            await connection.aclose()
            return
        self._idle[host] = connection
        if len(self._idle) > _MOST_IDLE_CONNECTIONS:
            await self.disconnect(next(iter(self._idle)))


def _request(request: Request) -> httpcore.Request:
    scheme, host, port = request.location.origin
    url = httpcore.URL(scheme=scheme, host=host, port=port, target=request.location.target)
    headers = [(name.title().encode(), v.encode("latin-1")) for name, v in request.headers.items()]
    return httpcore.Request("GET", url, headers=headers)


async def _read(
    request: Request, answer: Response, response: httpcore.Response, deadline: asyncio.Timeout
) -> Body:
    limit = request.first_bytes or request.limits.max_size
    if not request.first_bytes and (_length(answer) or 0) > max_encoded_size(limit):
        raise _too_large(request, answer)
    body = Body(answer.headers.get("content-encoding", ""), limit, request.known)
    due = deadline.when() or 0
    try:
        async for data in response.aiter_stream():
            body.feed(data)
            if body.overflowed:
                break
            if not deadline.expired():
                deadline.reschedule(due + body.received / _BYTES_PER_EXTRA_SECOND)
        body.finish()
        if body.overflowed and not request.first_bytes:
            raise _too_large(request, answer)
    except BaseException as error:
        body.file.close()
        if isinstance(error, _BROKEN):
            detail = f"{request.location} broke off after {body.received} bytes"
            raise FetchError("truncated", detail, answer.status, retry=True) from None
        raise
    return body


async def _drain(answer: Response, response: httpcore.Response) -> None:
    """Discard a short body undecoded, which saves the connection. Any other is left unread."""
    length = 0 if answer.status == 304 else _length(answer)
    if length is not None and length <= _LONGEST_DRAINED:
        with suppress(TimeoutError, *_BROKEN):
            async with asyncio.timeout(_DRAIN_SECONDS):
                async for _ in response.aiter_stream():
                    pass


def _length(response: Response) -> int | None:
    """h11 has checked that Content-Length is one number."""
    declared = response.headers.get("content-length")
    return None if declared is None or "transfer-encoding" in response.headers else int(declared)


def _too_large(request: Request, response: Response) -> FetchError:
    detail = f"{request.location} is larger than max_size, {request.limits.max_size} bytes"
    return FetchError("too_large", detail, response.status)
