"""Splits targets by host, in the same way on every machine."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from webarc_dagster.errors import UsageError
from webarc_dagster.model import Target
from webarc_dagster.net.host_names import host_of

_MAX_SHARDS = 256


@dataclass(frozen=True, slots=True)
class Shard:
    number: int  # From 1.
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"(\d{1,6}) ?/ ?(\d{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise UsageError(f"cannot read the shard {text!r}; the second of four is 2/4")
        return cls(int(match[1]), int(match[2]))

    def contains(self, target: Target) -> bool:
        host_hash = zlib.crc32(host_of(target.url).encode(errors="replace"))
        return host_hash % self.count == self.number - 1


def shards_for(targets: Sequence[Target], size: int) -> int:
    """A host is never split, because all machines together send it one request at a time."""
    wanted = min(math.ceil(len(targets) / size), _MAX_SHARDS)
    return wanted if wanted <= 1 else min(wanted, len({host_of(it.url) for it in targets}))
