"""The message of a commit: what the run found."""

from collections import Counter
from collections.abc import Iterable

from webarc_dagster.archive.records import JournalEntry, Memo
from webarc_dagster.printable import one_line

_MOST_LINES = 200
_MOST_KEYS_IN_SUBJECT = 3


def message_for(records: Iterable[JournalEntry | Memo]) -> str:
    """Pages speak here only through their outcome: forges act on the words of a message."""
    lines = sorted(map(_words, records))
    if len(lines) <= _MOST_KEYS_IN_SUBJECT:
        subject = ", ".join(f"{key} {what}" for key, what, _ in lines) or "Update the archive"
    else:
        counts = Counter(what for _, what, _ in lines)
        subject = ", ".join(f"{count:,} {what}" for what, count in counts.most_common())
    # A change is worth more of the room than a first capture.
    lines.sort(key=lambda line: (line[1] == "new", line[1], line[0]))
    body = [one_line(f"{what}: {key} {more}").strip() for key, what, more in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        body.append(f"and {len(lines) - _MOST_LINES:,} more; see the journal")
    return "\n".join([one_line(subject), "", *body, ""])


def _words(record: JournalEntry | Memo) -> tuple[str, str, str]:
    if isinstance(record, Memo):
        return record.key, record.type, ""
    return record.key, record.outcome, f"({record.reason}) " * bool(record.reason) + record.url
