"""The `web` source: one target for each URL in the mapping."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

from webarc_dagster.config import MappingSettings
from webarc_dagster.mapping.keys import keyed
from webarc_dagster.mapping.mapping_file import read_mapping
from webarc_dagster.model import Listing, Target

MAX_SLUG_BYTES = 60

_PUNCTUATION_TO_SPACE = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+|’")


def list_targets(
    root: Path,
    settings: MappingSettings,
    known: Callable[[], Mapping[str, str]],
    had_sub_keys: Callable[[], bool] = lambda: True,
) -> Listing:
    """List the mapping. `known` gives the redacted URL of every web key ever seen.

    Even an entry with one URL needs them, because the URL may have a sub-key from a time when the
    entry had several.
    """
    mapping = read_mapping(root, settings)
    needs_known = any(len(it.urls) > 1 for it in mapping.entries) or had_sub_keys()
    schedule = settings.cron_schedule
    targets = (
        Target(key, url, entry.label, _path(key, entry.label), schedule=schedule)
        for key, url, entry in keyed(mapping.entries, known() if needs_known else {})
    )
    return Listing(tuple(targets), mapping.problems)


def _path(key: str, label: str) -> str:
    slug = "-".join(_words(label.casefold().replace("'", ""))).encode()[:MAX_SLUG_BYTES]
    return f"{key.removeprefix('web:')}-{slug.decode(errors='ignore')}".rstrip("-")


def _words(label: str) -> list[str]:
    """Latin letters lose their accents. Other scripts are kept, with the marks they need."""
    if label.isascii():
        return label.encode().translate(_PUNCTUATION_TO_SPACE).decode().split()
    label = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", label).casefold())
    label = unicodedata.normalize("NFC", label.replace("\ufe0f", ""))
    return "".join(it if unicodedata.category(it)[0] in "LMN" else " " for it in label).split()
