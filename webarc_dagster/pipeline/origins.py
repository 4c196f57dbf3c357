"""Versions that webarc did not get from the site itself, and the warning shown for each."""

from webarc_dagster.archive.records import Version
from webarc_dagster.clock import short_time

IMPORTED, SECOND_HAND, REBUILT = "imported", "second_hand", "rebuilt"
NOT_FIRST_HAND = (IMPORTED, SECOND_HAND)
MEMENTO_HEADER = "content-location"  # The header that names the web archive's copy.


def caveat(version: Version) -> str | None:
    if version.origin == IMPORTED:
        return "imported: saved by hand, not fetched by webarc"
    if version.origin == SECOND_HAND:
        captured_at = short_time(version.fetched_at)
        return (
            f"second-hand: captured on {captured_at} UTC by {version.headers.get(MEMENTO_HEADER)}"
        )
    if version.origin == REBUILT:
        lost = "rebuilt: its sidecar was lost, and with it the headers, redirects and fields"
        return f"{version.reason}; {lost}" if version.reason else lost
    return None
