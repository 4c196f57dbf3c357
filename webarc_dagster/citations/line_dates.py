"""When lines of documents were committed, for any number of documents from one `git log`.

Lines are followed by their words, so one that was moved or indented within its file keeps its date.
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
    doubt: str = ""


@dataclass(slots=True)
class _Search:
    missing: int  # How many of the lines with these words no commit has been seen to add.
    fewest: int
    commit: git_log.Commit | None = None


def line_dates(
    root: Path, wanted: Mapping[str, Collection[int]]
) -> dict[tuple[str, int], LineDate]:
    """By file and line. What Git cannot date is as old as the file's last saving, at least."""
    answer = git_log.output(root, "rev-parse", "--is-shallow-repository").strip()
    searches: dict[str, dict[str, _Search]] = {}
    by_place: dict[tuple[str, int], _Search] = {}
    for file, numbers in wanted.items():
        lines = list(map(_words, read_text(root / file).split("\n")))
        counts = Counter(lines)
        own = searches.setdefault(
            Path(os.path.relpath((root / file).resolve(), root)).as_posix(), {}
        )
        for number in numbers:
            words = lines[number - 1]
            by_place[file, number] = own.setdefault(words, _Search(counts[words], counts[words]))
    if answer:
        _walk(root, searches)
    dates = {}
    for (file, number), search in by_place.items():
        saved = timestamp(datetime.fromtimestamp((root / file).stat().st_mtime, UTC))
        if commit := search.commit:
            is_cut_off = commit.is_root and answer == b"true"
            date = LineDate(_within(commit.at, saved), "this clone is shallow" * is_cut_off)
        else:
            date = LineDate(saved, "" if answer else "there is no Git history")
        dates[file, number] = date
    return dates


def _within(second: str, saved: str) -> str:
    """Git's times are whole seconds: take the end, unless the file was last saved before that."""
    return min(max(second, saved), later(second, 0.999999))


def _walk(root: Path, searches: dict[str, dict[str, _Search]]) -> None:
    """Back through history, until every line is dated. Equal lines take the oldest one's date."""
    left = sum(map(len, searches.values()))
    # By their endings, since a document may have been moved here from any folder.
    kinds = sorted({f"*{Path(file).suffix or Path(file).name}" for file in searches})
    with closing(git_log.patches(root, "-c", "-M", "--relative", "--", *kinds)) as patches:
        for patch in patches:
            if not (own := searches.get(patch.path)):
                continue
            if patch.renamed_from:
                searches[patch.renamed_from] = own
            gained = Counter(map(_words, patch.added))
            gained.subtract(map(_words, patch.removed))
            for words in gained.keys() & own.keys():
                search = own[words]
                search.missing -= gained[words]
                if search.missing < search.fewest:
                    search.fewest, search.commit = search.missing, patch.commit
                if search.missing <= 0:
                    del own[words]
                    left -= 1
            if not left:
                return


def _words(line: str) -> str:
    return " ".join(plain(line).split())
