"""When lines of documents were committed, for any number of documents from one `git log`.

Lines are tracked by their text, so one that was moved or indented within its file keeps its date.
"""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from webarc_dagster.citations import git_log
from webarc_dagster.clock import later, timestamp
from webarc_dagster.mapping.text_file import plain, read_text


@dataclass(frozen=True, slots=True)
class LineDate:
    at: str
    # Why the line may be older than `at`. Empty for one that is dated, or not yet committed.
    uncertainty: str = ""


@dataclass(slots=True)
class _LineSearch:
    missing: int  # How many of the lines with this text no commit has been seen to add.
    min_missing: int  # The lowest that `missing` has been so far.
    commit: git_log.Commit | None = None


def line_dates(
    root: Path, wanted: Mapping[str, Collection[int]]
) -> dict[tuple[str, int], LineDate]:
    """By file and line. A line that Git cannot date gets the file's modification time."""
    is_shallow_output = git_log.output(root, "rev-parse", "--is-shallow-repository").strip()
    searches: dict[str, dict[str, _LineSearch]] = {}
    by_line: dict[tuple[str, int], _LineSearch] = {}
    for file, numbers in wanted.items():
        lines = list(map(_normalize, read_text(root / file).split("\n")))
        counts = Counter(lines)
        file_searches = searches.setdefault(
            Path(os.path.relpath((root / file).resolve(), root)).as_posix(), {}
        )
        for number in numbers:
            text = lines[number - 1]
            by_line[file, number] = file_searches.setdefault(
                text, _LineSearch(counts[text], counts[text])
            )
    if is_shallow_output:
        _search_history(root, searches)
    dates = {}
    for (file, number), search in by_line.items():
        modified_at = timestamp(datetime.fromtimestamp((root / file).stat().st_mtime, UTC))
        if commit := search.commit:
            is_cut_off = commit.is_root and is_shallow_output == b"true"
            date = LineDate(
                _refine_commit_time(commit.at, modified_at), "this clone is shallow" * is_cut_off
            )
        else:
            date = LineDate(modified_at, "" if is_shallow_output else "there is no Git history")
        dates[file, number] = date
    return dates


def _refine_commit_time(second: str, modified_at: str) -> str:
    """Git's times are whole seconds: take the end, unless the file was last saved before that."""
    return min(max(second, modified_at), later(second, 0.999999))


def _search_history(root: Path, searches: dict[str, dict[str, _LineSearch]]) -> None:
    """Back through history, until every line is dated. Equal lines take the oldest one's date."""
    remaining = sum(map(len, searches.values()))
    # By extension, since a document may have been moved here from any folder.
    patterns = sorted({f"*{Path(file).suffix or Path(file).name}" for file in searches})
    with closing(git_log.patches(root, "-c", "-M", "--relative", "--", *patterns)) as patches:
        for patch in patches:
            if not (file_searches := searches.get(patch.path)):
                continue
            if patch.renamed_from:
                searches[patch.renamed_from] = file_searches
            gained = Counter(map(_normalize, patch.added))
            gained.subtract(map(_normalize, patch.removed))
            for text in gained.keys() & file_searches.keys():
                search = file_searches[text]
                search.missing -= gained[text]
                if search.missing < search.min_missing:
                    search.min_missing, search.commit = search.missing, patch.commit
                if search.missing <= 0:
                    del file_searches[text]
                    remaining -= 1
            if not remaining:
                return


def _normalize(line: str) -> str:
    return " ".join(plain(line).split())
