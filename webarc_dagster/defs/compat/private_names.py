"""What the other definitions need and Dagster does not export."""

from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.launcher.sync_in_memory_run_launcher import SyncInMemoryRunLauncher
from dagster._utils.schedules import is_valid_cron_schedule

__all__ = ["UNRECORDED_OUTPUT", "SyncInMemoryRunLauncher", "is_valid_cron_schedule"]

# An output with this metadata lets downstream assets run, but records no materialization.
UNRECORDED_OUTPUT = {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True}
