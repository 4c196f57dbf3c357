"""The `dagster.yaml` of a project's own instance."""

import json
from pathlib import Path

EVENT_LOG_FOLDER = "history"

_SETTINGS = """\
# Written by webarc on every start. For settings of your own, point DAGSTER_HOME at another folder.
telemetry:
  enabled: false
nux:
  enabled: false
event_log_storage:
  module: webarc_dagster.defs.compat.event_log
  class: BatchingEventLogStorage
  config:
    base_dir: {events}
run_coordinator:
  module: webarc_dagster.defs.compat.backfill_interval
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1
python_logs:
  python_log_level: INFO
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def instance_settings(home: Path) -> bytes:
    events = json.dumps(str(home / EVENT_LOG_FOLDER), ensure_ascii=False)
    return _SETTINGS.format(events=events).encode()
