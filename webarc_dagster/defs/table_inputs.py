"""The archive's IO manager, able to load one of webarc's assets as another asset's input."""

from pathlib import Path
from typing import Any

from dagster import InputContext, IOManagerDefinition, io_manager

from webarc_dagster.defs.io_manager import ArchiveIOManager
from webarc_dagster.export import frame
from webarc_dagster.project import Project
from webarc_dagster.stages import CHUNKS, INDEX


class TableIOManager(ArchiveIOManager):
    def __init__(self, root: Path) -> None:
        super().__init__(None)
        self._root = root

    def load_input(self, context: InputContext) -> Any:
        if not context.has_asset_key:
            return super().load_input(context)
        source, stage = context.asset_key.path
        table = "chunks" if stage in (CHUNKS, INDEX) else "targets"
        return frame(Project(self._root), table, *(context.asset_partition_keys or [source]))


def table_io_manager(root: Path) -> IOManagerDefinition:
    @io_manager(description="Writes each artifact to the archive, and loads assets as tables.")
    def archive() -> TableIOManager:
        return TableIOManager(root)

    return archive
