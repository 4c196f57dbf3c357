"""Looks up the mapping and citations in the project's Git history.

A patch only shows where to look. That commit's whole file is then read, because one line cannot
distinguish an entry from an example in a code fence.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from webarc_dagster.citations import git_log
from webarc_dagster.config import MappingSettings
from webarc_dagster.mapping.documents import as_glob
from webarc_dagster.mapping.find_citations import Citation, citations_in
from webarc_dagster.mapping.lines import tags_in
from webarc_dagster.mapping.mapping_file import MappingEntry, MappingFile, parse_mapping
from webarc_dagster.mapping.tags import bare_tag, highest_number, tag_order
from webarc_dagster.mapping.text_file import UnreadableError, decoded


def first_cited(root: Path, settings: MappingSettings, key: str) -> str | None:
    """When a scanned document first cited the entry of this canonical key, as `clock` writes it.

    None if no commit does. A shallow clone only knows the commits that it has.
    """
    tag = bare_tag(key)
    mentions = f"-G[Ww][Ee][Bb][^0-9]{{1,9}}0*{tag_order(tag)[0]}([^0-9]|$)"
    paths = [f":(glob){as_glob(root, pattern)}" for pattern in settings.scan]
    paths.append(f":(exclude,literal){settings.file}")
    with closing(git_log.patches(root, "--reverse", mentions, "--", *paths)) as patches:
        for patch in patches:
            try:
                found = list(citations_in(decoded(git_log.blob(root, patch.new_blob)), patch.path))
            except UnreadableError:
                continue
            if any(isinstance(it, Citation) and bare_tag(it.tag) == tag for it in found):
                return patch.commit.at
    return None


def highest_tag_number(mapping: Path, floor: int) -> int:
    """The highest number that the mapping has had on any branch, or `floor` if that is higher."""
    mapping = mapping.resolve()
    hints = [
        (highest_number(tags_in("\n".join(patch.added))), patch.new_blob)
        for patch in _mapping_patches(mapping)
    ]
    for hint, blob in sorted(set(hints), reverse=True):
        if hint <= floor:
            break
        floor = max(floor, highest_number(_mapping_at(mapping, blob).tags))
    return floor


def last_entries(
    mapping: Path, tags: Collection[str]
) -> dict[str, tuple[MappingEntry, git_log.Commit]]:
    """Each of these tags' last entry, with the commit that wrote or removed it."""
    mapping = mapping.resolve()
    found: dict[str, tuple[MappingEntry, git_log.Commit]] = {}
    for patch in _mapping_patches(mapping) if tags else ():
        for lines, blob in (patch.added, patch.new_blob), (patch.removed, patch.old_blob):
            if wanted := set(tags_in("\n".join(lines))).intersection(tags).difference(found):
                entries = _mapping_at(mapping, blob).entries
                found |= {it.tag: (it, patch.commit) for it in entries if it.tag in wanted}
    return found


def committed_entries(mapping: Path) -> tuple[MappingEntry, ...]:
    mapping = mapping.resolve()
    return _mapping_at(mapping, f"HEAD:./{mapping.name}").entries


def _mapping_patches(mapping: Path) -> Iterator[git_log.Patch]:
    """Newest first, under each name that the file has had. A merge can lose an entry too."""
    current_name = f":(literal){mapping.name}"
    follow = (
        "log",
        "--follow",
        "--name-only",
        "--no-relative",
        "--format=",
        "-z",
        "--",
        current_name,
    )
    names = set(git_log.output(mapping.parent, *follow).split(b"\0")) - {b""}
    paths = [current_name, *(f":(top,literal){os.fsdecode(name)}" for name in names)]
    all_history = ("--all", "--full-history", "-m", "--no-relative")
    return git_log.patches(mapping.parent, *all_history, "--", *paths)


def _mapping_at(mapping: Path, blob: str) -> MappingFile:
    try:
        return parse_mapping(decoded(git_log.blob(mapping.parent, blob)), mapping.name)
    except UnreadableError:
        return MappingFile((), ())
