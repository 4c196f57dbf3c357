"""What each origin's robots.txt said, or why it could not be read, in bounded memory."""

import time
from collections import OrderedDict

from webarc_dagster.model import FetchFailure
from webarc_dagster.net.location import Origin
from webarc_dagster.net.robots import Robots

_KEEP_SECONDS = 86_400
_KEEP_FAILURE_SECONDS = 60
_BUDGET = 4_000_000  # Bytes of rules; parsed, they take about ten times as much.
_ENTRY_WEIGHT = 200


class RobotsCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Origin, tuple[float, Robots | FetchFailure]] = OrderedDict()
        self._weight = 0

    def get(self, origin: Origin) -> Robots | FetchFailure | None:
        if origin not in self._entries:
            return None
        # Wall time, which unlike the monotonic clock runs on while a laptop sleeps.
        since, verdict = self._entries[origin]
        lifetime = _KEEP_FAILURE_SECONDS if isinstance(verdict, FetchFailure) else _KEEP_SECONDS
        if not 0 <= time.time() - since < lifetime:
            self.forget(origin)
            return None
        self._entries.move_to_end(origin)
        return verdict

    def put(self, origin: Origin, verdict: Robots | FetchFailure) -> None:
        self.forget(origin)
        self._entries[origin] = (time.time(), verdict)
        self._weight += _weight(verdict)
        while self._weight > _BUDGET:
            self.forget(next(iter(self._entries)))

    def forget(self, origin: Origin) -> None:
        if entry := self._entries.pop(origin, None):
            self._weight -= _weight(entry[1])


def _weight(verdict: Robots | FetchFailure) -> int:
    return _ENTRY_WEIGHT + (verdict.weight if isinstance(verdict, Robots) else 0)
