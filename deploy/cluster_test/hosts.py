"""Web servers on many loopback addresses, which log when each request came and was answered."""

import asyncio
import threading
import time
from collections import Counter, defaultdict
from itertools import pairwise

from webarc_dagster_tests.support.project import article


def word_of(name):
    """A word that only this page has."""
    return f"zq{name}x"


class Hosts:
    """`/page/NAME` is a page, `/moved/NAME` leads to it on the next host, and all else is 404."""

    def __init__(self, count):
        self.log = []  # Of host, path and time.
        self._loop = asyncio.new_event_loop()
        self.origins = list(map(self._listen, range(count)))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def close(self):
        self._loop.call_soon_threadsafe(self._loop.stop)

    def urls(self, prefix, count, moved_every=0):
        """Dealt round the hosts."""
        return [
            f"{self.origins[n % len(self.origins)]}/"
            f"{'moved' if moved_every and n % moved_every == 0 else 'page'}/{prefix}{n}"
            for n in range(count)
        ]

    def asked(self, prefix):
        return Counter(path for _, path, _ in self.log if path.startswith(f"/page/{prefix}"))

    def gaps(self):
        """Between each two requests to one host: the seconds, and their paths."""
        by_host = defaultdict(list)
        for host, path, at in self.log:
            by_host[host].append((at, path))
        pairs = (pair for requests in by_host.values() for pair in pairwise(requests))
        return [(then - first, one, other) for (first, one), (then, other) in pairs]

    def answer(self, host, path):
        self.log.append((host, path, time.monotonic()))
        kind, _, name = path[1:].partition("/")
        if kind == "moved":
            onward = self.origins[(host + 1) % len(self.origins)]
            return _response(302, f"Location: {onward}/page/{name}")
        if kind == "page":
            text = f"Its mark is {word_of(name)}. " + "A queue holds work until it is done. " * 60
            return _response(200, "Content-Type: text/html", article(text, f"Notes {name}"))
        return _response(404, "Content-Type: text/plain")

    def _listen(self, host):
        address = f"127.0.{1 + host // 250}.{1 + host % 250}"
        starting = self._loop.create_server(lambda: _Connection(self, host), address, 0)
        port = self._loop.run_until_complete(starting).sockets[0].getsockname()[1]
        return f"http://{address}:{port}"


class _Connection(asyncio.Protocol):
    def __init__(self, hosts, host):
        self._hosts, self._host, self._unread = hosts, host, b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            self._transport.write(self._hosts.answer(self._host, request.split()[1].decode()))


def _response(status, header, body=""):
    return f"HTTP/1.1 {status} -\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
