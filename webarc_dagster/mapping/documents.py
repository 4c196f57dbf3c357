"""The documents that `[mapping] scan` names."""

import os
from collections.abc import Iterator
from pathlib import Path

from webarc_dagster.config import CONFIG_FILE, MappingSettings
from webarc_dagster.errors import ConfigError


def documents(root: Path, settings: MappingSettings) -> list[str]:
    """Sorted paths relative to the root: each file once, and never the mapping or its index."""
    seen = {_file_id(root / own) for own in (settings.file, settings.index)} - {None}
    paths = {path for pattern in settings.scan for path in _matches(root, pattern)}
    names = []
    for path in sorted(paths, key=lambda path: (os.path.islink(path), path)):
        identity = _file_id(path)
        # A dangling link is kept, to be reported. A folder or a pipe is not a document.
        if identity is None or (identity not in seen and path.is_file()):
            names.append(path.relative_to(root).as_posix())
        seen.add(identity)
    return sorted(names)


def as_glob(root: Path, pattern: str) -> str:
    glob = pattern.replace("\\", "/")
    if glob.endswith("**"):
        return f"{glob}/*"
    return f"{glob.rstrip('/')}/**/*.md" if glob and os.path.isdir(root / glob) else glob


def _matches(root: Path, pattern: str) -> Iterator[Path]:
    try:
        yield from root.glob(as_glob(root, pattern))
    except (ValueError, NotImplementedError, OSError) as error:
        advice = "write a pattern relative to the project, like docs/**/*.md"
        raise ConfigError(f"{CONFIG_FILE}: mapping.scan: {pattern!r}: {error}; {advice}") from error


def _file_id(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
