"""Stores a copy that a person saved by hand, for a page that webarc may not fetch."""

from dataclasses import dataclass
from mimetypes import MimeTypes
from pathlib import Path

from webarc_dagster.archive.records import Version
from webarc_dagster.clock import now, parse_moment, short_time
from webarc_dagster.errors import UsageError
from webarc_dagster.pipeline.origins import IMPORTED
from webarc_dagster.recovery.external_copy import examine_copy, store_copy
from webarc_dagster.runs import lifecycle
from webarc_dagster.runs.plan import Plan
from webarc_dagster.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ImportResult:
    version: Version
    is_new: bool  # False if the current version had these bytes already.
    warning: str | None


def import_copy(
    workspace: Workspace, key: str, file: str | Path, *, at: str | None = None, force: bool = False
) -> ImportResult:
    """`at` is when it was saved. A likely block page replaces a version only with `force`."""
    key, archive = workspace.catalog.known_key(key), workspace.archive
    source = key.partition(":")[0]
    workspace.catalog.select([key])
    (target,) = workspace.catalog.targets(source, [key])
    body = _read_file(Path(file), workspace.config.fetch.max_size)
    saved_at = parse_moment(at) if at else now()
    if saved_at > now():
        raise UsageError(f"{at} is in the future")
    # Python's own table, so that every machine guesses alike. The bytes can overrule it.
    content_type = MimeTypes().guess_type(f"copy{Path(file).suffix.lower()}")[0]
    if Path(file).suffix.lower() in (".md", ".markdown"):
        content_type = "text/markdown"
    with workspace.texts() as texts:
        headers = {"content-type": content_type} if content_type else {}
        copy = examine_copy(texts, target, body, headers, IMPORTED, saved_at)
        warning = copy.rejection and f"{file} may not be the page: {copy.rejection.detail}"
        with archive.writing():
            current = archive.checked_current(key)
            if current and current.sha256 == copy.version.sha256:
                archive.restore(current, body)
                version = current
            elif current and at and saved_at < current.fetched_at:
                since = short_time(current.fetched_at)
                raise UsageError(f"{key} has a later version, of {since} UTC, which stays current")
            elif current and warning and not force:
                raise UsageError(f"{warning}; to make it current all the same, add --force")
            else:
                version = store_copy(archive, texts, target, copy)
    problems = lifecycle.execute(workspace, Plan(source, [key], offline=True)).problems
    no_text = "it has no text that webarc can read" if version.kind == "other" else None
    return ImportResult(version, version is not current, warning or problems.get(key) or no_text)


def _read_file(file: Path, max_bytes: int) -> bytes:
    try:
        with file.open("rb") as stream:
            body = stream.read(max_bytes + 1)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    if len(body) > max_bytes:
        raise UsageError(f"{file} is larger than [fetch] max_size, {max_bytes:,} bytes")
    if not body.strip():
        raise UsageError(f"{file} is empty")
    return body
