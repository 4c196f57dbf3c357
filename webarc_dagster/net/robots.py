"""Reads robots.txt by RFC 9309.

protego matches the paths. It is given only our own rules, because its choice of group is
unsafe: it matches agents by prefix, and lets a Crawl-delay line split a group.
"""

import math
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from protego import Protego

MAX_ROBOTS_BYTES = 500 * 1024

_BYTE_ORDER_MARK = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_RECORD = re.compile(
    rb"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<delay>crawl[- ]delay)"
    rb"|(?P<disallow>diss?all?ow|diasllow|disallaw))(?:\s*:|\s)",
    re.IGNORECASE,
)
_AGENT_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")


@dataclass(frozen=True, slots=True)
class Robots:
    matcher: Protego | None = None
    crawl_delay: float = 0
    size: int = 0  # Bytes of rules kept.
    found: bool = True

    def allows(self, url: str) -> bool:
        return self.matcher is None or self.matcher.can_fetch(url, "*")


@dataclass(slots=True)
class _Group:
    rules: list[str] = field(default_factory=list)
    crawl_delay: float = 0


def parse_robots(content: bytes, agent: str) -> Robots:
    if len(content) > MAX_ROBOTS_BYTES:
        # Half an Allow line would allow too much.
        content = content[: max(content.rfind(end, 0, MAX_ROBOTS_BYTES + 1) for end in b"\r\n") + 1]
    agent = agent.lower()
    groups: dict[str, _Group] = {}
    rule_agents: set[str] = set()  # The agents that the next rules are for.
    delay_agents: set[str] = set()  # A Crawl-delay is for the nearest run of agent lines.
    previous, has_rules = "", False
    for kind, value in _records(content):
        if kind == "agent":
            if has_rules:
                rule_agents, has_rules = set(), False
            if previous != "agent":
                delay_agents = set()
            token = _AGENT_TOKEN.findall(value.decode("latin-1").lower())[0]
            if token and token in (agent, "*"):
                groups.setdefault(token, _Group())
                rule_agents.add(token)
                delay_agents.add(token)
        elif kind == "delay":
            for name in delay_agents:
                groups[name].crawl_delay = max(groups[name].crawl_delay, _seconds(value))
        else:
            has_rules = True
            for name in rule_agents:
                groups[name].rules.append(_rule(kind, value))
        previous = kind
    our_group = groups.get(agent) or groups.get("*") or _Group()
    text = "\n".join(our_group.rules)
    matcher = Protego.parse(f"user-agent: *\n{text}") if text else None
    return Robots(matcher, our_group.crawl_delay, len(text))


def _records(content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", "replace").encode()
    for line in content.splitlines():
        # On any line: files that were joined together carry a mark in the middle.
        line = _BYTE_ORDER_MARK.sub(b"", line).partition(b"#")[0]
        if record := _RECORD.match(line):
            yield record.lastgroup or "", line[record.end() :].strip()


def _rule(kind: str, value: bytes) -> str:
    pattern = quote(value, safe=string.punctuation)
    if kind == "allow" and pattern.endswith("/index.html"):
        pattern += "*"  # The same paths; without it protego also allows the folder.
    return f"{kind}: {pattern}"


def _seconds(value: bytes) -> float:
    try:
        seconds = float(value)
    except ValueError:
        return 0
    return seconds if math.isfinite(seconds) else 0
