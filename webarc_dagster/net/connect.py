"""Resolves a name, checks each address, and connects to the very address that was checked."""

import asyncio
import ipaddress
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

import httpcore

from webarc_dagster.net import tls
from webarc_dagster.net.errors import FetchError
from webarc_dagster.net.guard import Network, may_dial
from webarc_dagster.net.location import Origin

Resolver = Callable[[str], Awaitable[Sequence[str]]]
Dialler = Callable[[str, int], Awaitable[socket.socket]]

_SECONDS_BEFORE_NEXT_ADDRESS = 4


async def system_resolver(host: str) -> Sequence[str]:
    """A thread for each lookup: in a pool, a few dead names would block the rest, and exit."""
    future: Future[list[str]] = Future()
    future.set_running_or_notify_cancel()

    def look_up() -> None:
        try:
            records = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            future.set_result([str(record[4][0]) for record in records])
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=look_up, name="webarc-dns", daemon=True).start()
    return await asyncio.wrap_future(future)


async def system_dialler(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, (address, port))
    except BaseException:
        sock.close()
        raise
    return sock


class Stream(httpcore.AsyncNetworkStream):
    """asyncio's streams behind httpcore's interface. The caller enforces the timeout."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            return await self._reader.read(max_bytes)
        except OSError as error:
            raise httpcore.ReadError from error

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer and not self._writer.is_closing():
            self._writer.write(buffer)

    async def aclose(self) -> None:
        # No TLS shutdown, which a server could drag out.
        if not self._writer.is_closing():
            self._writer.transport.abort()

    def get_extra_info(self, info: str) -> bool | None:
        if info == "is_readable":
            return self._reader.at_eof() or self._writer.is_closing()
        return None


class Connector:
    def __init__(self, allow_private: Sequence[Network], resolve: Resolver, dial: Dialler) -> None:
        self._allow_private = allow_private
        self._resolve = resolve
        self._dial = dial
        self._context = cache(tls.make_context)

    async def connect(self, origin: Origin, ca_file: Path | None) -> Stream:
        addresses = await self._permitted_addresses(origin.host)
        context = self._context(ca_file) if origin.scheme == "https" else None
        try:
            reader, writer = await asyncio.open_connection(
                sock=await self._dial_any(addresses, origin.port),
                ssl=context,
                server_hostname=origin.host if context else None,
            )
        except ssl.SSLError as error:
            raise FetchError("tls", tls.describe_error(error, origin.host)) from None
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise FetchError(
                "network", f"cannot connect to {origin}: {cause}", retry=True
            ) from None
        return Stream(reader, writer)

    async def _permitted_addresses(self, host: str) -> list[str]:
        addresses = [host] if _is_address(host) else await self._look_up(host)
        permitted = [address for address in addresses if may_dial(address, self._allow_private)]
        if not permitted:
            name = host if addresses == [host] else f"{host} ({addresses[0]})"
            raise FetchError(
                "private_address",
                f"{name} is not a public address; fetch.allow_private can open its range, "
                "unless that is link-local",
            )
        # Alternate the families, so that broken IPv6 costs one wait and not one for each address.
        first = [address for address in permitted if (":" in address) == (":" in permitted[0])]
        other = [address for address in permitted if address not in first]
        return [address for address in chain(*zip_longest(first, other)) if address]

    async def _look_up(self, host: str) -> list[str]:
        temporary = False
        try:
            if addresses := await self._resolve(host):
                return list(dict.fromkeys(addresses))
        except OSError as error:
            temporary = error.errno == socket.EAI_AGAIN
        raise FetchError("network", f"the name {host} does not resolve", retry=temporary)

    async def _dial_any(self, addresses: Sequence[str], port: int) -> socket.socket:
        for address in addresses[:-1]:
            with suppress(OSError):
                async with asyncio.timeout(_SECONDS_BEFORE_NEXT_ADDRESS):
                    return await self._dial(address, port)
        return await self._dial(addresses[-1], port)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
