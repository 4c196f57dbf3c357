"""webarc's definitions, recording as $RECORDING says. For measure_recording.py."""

import os

from webarc_dagster.definitions import defs as defs
from webarc_dagster.defs import io_manager


def _event_by_event(context, events, is_asset_run):
    for event in events:
        context.log_event(event)


def _not_at_all(context, events, is_asset_run):
    list(events)


_WAYS = {"stock": _event_by_event, "none": _not_at_all, "webarc": io_manager.record_events}
io_manager.record_events = _WAYS[os.environ["RECORDING"]]
