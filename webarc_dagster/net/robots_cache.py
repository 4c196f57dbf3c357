"""What each origin's robots.txt said, or why it could not be read, in bounded memory."""

import time
from collections import OrderedDict

from webarc_dagster.model import FetchFailure
from webarc_dagster.net.location import Origin
from webarc_dagster.net.robots import Robots

_KEEP_SECONDS = 86_400
_KEEP_FAILURE_SECONDS = 60
_MAX_CACHE_BYTES = 4_000_000  # Bytes of rules; parsed, they take about ten times as much.
_OVERHEAD_BYTES_PER_ENTRY = 200


class RobotsCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Origin, tuple[float, Robots | FetchFailure]] = OrderedDict()
        self._size = 0

    def get(self, origin: Origin) -> Robots | FetchFailure | None:
        if origin not in self._entries:
            return None
        # Wall time, which unlike the monotonic clock runs on while a laptop sleeps.
        cached_at, result = self._entries[origin]
        lifetime = _KEEP_FAILURE_SECONDS if isinstance(result, FetchFailure) else _KEEP_SECONDS
        if not 0 <= time.time() - cached_at < lifetime:
            self.remove(origin)
            return None
        self._entries.move_to_end(origin)
        return result

    def put(self, origin: Origin, result: Robots | FetchFailure) -> None:
        self.remove(origin)
        self._entries[origin] = (time.time(), result)
        self._size += _entry_size(result)
        while self._size > _MAX_CACHE_BYTES:
            self.remove(next(iter(self._entries)))

    def remove(self, origin: Origin) -> None:
        if entry := self._entries.pop(origin, None):
            self._size -= _entry_size(entry[1])


def _entry_size(result: Robots | FetchFailure) -> int:
    return _OVERHEAD_BYTES_PER_ENTRY + (result.size if isinstance(result, Robots) else 0)
