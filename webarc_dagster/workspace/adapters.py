"""The sources that an adapter lists: each `[[source]]`, and the one that `[[follow]]` makes."""

from collections.abc import Sequence

from webarc_dagster.config import CONFIG_FILE, Config, SourceSettings
from webarc_dagster.errors import ConfigError
from webarc_dagster.mapping.tags import bare_tag, canonical_key
from webarc_dagster.model import FOLLOW, Json, Listing, Problem, Target
from webarc_dagster.net.host_keys import HostTable


def adapter_sources(config: Config) -> dict[str, SourceSettings]:
    sources = {source.name: source for source in config.source}
    if config.follow:
        timing = config.mapping.model_dump(include={"schedule", "timezone"})
        sources[FOLLOW] = SourceSettings(name=FOLLOW, adapter=FOLLOW, **timing)
    return sources


def follow_options(config: Config, mapping: Listing) -> Json:
    starts = []
    for number, rule in enumerate(config.follow, 1):
        chosen = _start_targets(mapping.targets, canonical_key(rule.entry or ""), rule.host)
        if not chosen and not mapping.problems:
            wanted = rule.entry or f"on {rule.host}"
            raise ConfigError(f"{CONFIG_FILE}: follow.{number}: the mapping has no entry {wanted}")
        limits = rule.model_dump(include={"prefix", "depth", "max_pages"}, exclude_none=True)
        starts += [{"url": target.url, "parent": target.key, **limits} for target in chosen]
    return {"starts": starts, "known": [target.url for target in mapping.targets]}


def _start_targets(targets: Sequence[Target], tag: str | None, host: str | None) -> list[Target]:
    if host is None:
        return [it for it in targets if tag in (it.key, bare_tag(it.key))]
    hosts = HostTable("follow.host", {host: True})
    return [it for it in targets if hosts.for_url(it.url)]


def listing_problems(source: str, messages: Sequence[str]) -> tuple[Problem, ...]:
    return tuple(Problem(source, 0, "listing", None, message) for message in messages)
