"""`webarc.json`, which says that a place holds an archive, and of which format."""

from dataclasses import dataclass

from webarc_dagster.archive.layout import FORMAT, FORMAT_FILE
from webarc_dagster.archive.records import decode, encode
from webarc_dagster.archive.stores.base import Store
from webarc_dagster.errors import ConfigError


@dataclass(frozen=True, slots=True)
class _FormatFile:
    format: int


def has_format_file(store: Store) -> bool:
    """Refuses a newer format."""
    data = store.read(FORMAT_FILE)
    if data is not None and (number := decode(_FormatFile, data, FORMAT_FILE).format) > FORMAT:
        raise ConfigError(
            f"the archive in {store.location} has format {number}, and this webarc "
            f"knows format {FORMAT}; upgrade webarc"
        )
    return data is not None


def write_format_file(store: Store) -> None:
    store.write({FORMAT_FILE: encode(_FormatFile(FORMAT), indent=2)})
