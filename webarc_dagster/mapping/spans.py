"""Takes comments and code spans out of a block's text, in linear time, keeping its lines."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

_OPENER = re.compile(r"\\[\\`<]|`+|<!--|<code\b")
_BACKTICKS = re.compile(r"`+")
_CLOSERS = {"<!--": "-->", "<code": "</code>"}

MASK = "\0"  # No text that was read holds one.


def visible(text: str, *, keep_code: bool) -> str:
    """The text without its comments and, unless `keep_code`, without its code spans."""
    if "<" not in text and (keep_code or "`" not in text):
        return text
    parts: list[str] = []
    copied = 0
    for start, end in _spans(text):
        if not keep_code or text.startswith("<!--", start):
            parts += text[copied:start], " ", "\n" * text.count("\n", start, end)
            copied = end
    return "".join(parts) + text[copied:]


def masked(text: str) -> str:
    """With MASK for each character of a comment or code span, so that offsets still hold."""
    parts: list[str] = []
    copied = 0
    for start, end in _spans(text):
        parts += text[copied:start], MASK * (end - start)
        copied = end
    return "".join(parts) + text[copied:]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    runs: defaultdict[int, deque[int]] = defaultdict(deque)
    for run in _BACKTICKS.finditer(text):
        runs[len(run[0])].append(run.end())
    last_closer = {opener: text.rfind(closer) for opener, closer in _CLOSERS.items()}
    offset = 0
    while found := _OPENER.search(text, offset):
        opener, offset = found[0], found.end()
        if opener[0] == "`":
            ends = runs[len(opener)]
            while ends and ends[0] <= offset:
                ends.popleft()
            if not ends:
                continue
            offset = ends[0]
        elif last_closer.get(opener, -1) >= offset:
            offset = text.index(_CLOSERS[opener], offset) + len(_CLOSERS[opener])
        else:
            continue
        yield found.start(), offset
