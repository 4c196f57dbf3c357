"""The code location, and what another Dagster project imports to take webarc in."""

import os
from pathlib import Path

from dagster import Definitions, definitions

from webarc_dagster.defs.build import build_definitions
from webarc_dagster.defs.instance import PROJECT_VARIABLE
from webarc_dagster.defs.names import asset_key, target_partitions

__all__ = ["asset_key", "defs", "target_partitions", "webarc_definitions"]


@definitions
def defs() -> Definitions:
    """Of the project in $WEBARC_PROJECT, or the working folder."""
    return build_definitions(os.environ.get(PROJECT_VARIABLE, "."))


def webarc_definitions(root: str | Path) -> Definitions:
    """Of the project in this folder, for `Definitions.merge`. They run under any executor."""
    return build_definitions(root, embedded=True)
