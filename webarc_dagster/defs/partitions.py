"""Keeps a source's dynamic partitions in sync with its listing."""

from dagster import DagsterInstance

from webarc_dagster.defs.names import partitions_name
from webarc_dagster.model import Listing

_MAX_KEYS_PER_CALL = 10_000  # SQLite limits the number of variables in a statement.


def sync_partitions(
    instance: DagsterInstance, source: str, listing: Listing, *, retire: bool = True
) -> dict[str, int]:
    """Returns counts. A retired partition's events stay in the log."""
    name = partitions_name(source)
    present = set(instance.get_dynamic_partitions(name))
    added = [target.key for target in listing.targets if target.key not in present]
    for start in range(0, len(added), _MAX_KEYS_PER_CALL):
        instance.add_dynamic_partitions(name, added[start : start + _MAX_KEYS_PER_CALL])
    retired = (
        set()
        if listing.problems or not retire
        else present - {target.key for target in listing.targets}
    )
    for key in retired:
        instance.delete_dynamic_partition(name, key)
    delisted = sum(target.delisted for target in listing.targets)
    counts = {"targets": len(listing.targets) - delisted, "delisted": delisted}
    return {**counts, "added": len(added), "retired": len(retired)}
