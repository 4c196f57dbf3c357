"""The Dagster instance that the command and the UI share."""

import json
import os
from pathlib import Path

from dagster import DagsterInstance
from filelock import FileLock

from webarc_dagster.errors import ConfigError
from webarc_dagster.project import Project

PROJECT_VARIABLE = "WEBARC_PROJECT"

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


def dagster_home(project: Project) -> Path:
    """$DAGSTER_HOME if the user has one; else the project's own."""
    if chosen := os.environ.get("DAGSTER_HOME"):
        return Path(chosen).expanduser().resolve()
    return project.state_dir / "dagster"


def open_instance(project: Project) -> DagsterInstance:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    home = dagster_home(project)
    home.mkdir(parents=True, exist_ok=True)
    # Two first runs at once would both create the tables.
    with FileLock(project.state_dir / "dagster.lock"):
        if is_ours := home == project.state_dir / "dagster":
            settings = _SETTINGS.format(
                events=json.dumps(str(home / "history"), ensure_ascii=False)
            )
            _write_if_different(home / "dagster.yaml", settings)
        try:
            instance = DagsterInstance.from_config(str(home))
            instance.get_runs(limit=1)
            instance.get_dynamic_partitions("")
        except Exception as error:  # YAML, Dagster and each database driver have their own.
            cause = str(error).strip().partition("\n")[0]
            cure = "delete it to start afresh" if is_ours else "correct it, or unset DAGSTER_HOME"
            raise ConfigError(f"cannot open Dagster's instance {home}: {cause}; {cure}") from error
    return instance


def _write_if_different(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        draft = path.with_suffix(".draft")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
