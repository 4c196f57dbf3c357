"""Splits targets by host, in a way that every machine works out alike."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from webarc_dagster.errors import UsageError
from webarc_dagster.model import Target
from webarc_dagster.net.host_names import host_of

_MOST_SHARDS = 256


@dataclass(frozen=True, slots=True)
class Shard:
    number: int  # From 1.
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"(\d{1,6}) ?/ ?(\d{1,6})", text.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError(f"cannot read the shard {text!r}; the second of four is 2/4")
        return cls(int(found[1]), int(found[2]))

    def holds(self, target: Target) -> bool:
        return (
            zlib.crc32(host_of(target.url).encode(errors="replace")) % self.count == self.number - 1
        )


def shards_for(targets: Sequence[Target], size: int) -> int:
    """A host is never split: it takes one request at a time, whoever asks."""
    wanted = min(math.ceil(len(targets) / size), _MOST_SHARDS)
    return wanted if wanted <= 1 else min(wanted, len({host_of(it.url) for it in targets}))
