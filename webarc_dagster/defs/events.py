"""Dagster's events for each target. Fetched text goes only where it is shown as plain text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from dagster import (
    AssetMaterialization,
    AssetObservation,
    DagsterEventType,
    DagsterInstance,
    MetadataValue,
)

from webarc_dagster.archive.records import Version, View, Visit
from webarc_dagster.defs.names import asset_key
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import WATCH, Outcome
from webarc_dagster.pipeline.changes import compare
from webarc_dagster.pipeline.diff import excerpt
from webarc_dagster.pipeline.field_values import numbers_in
from webarc_dagster.pipeline.run import Result, Run
from webarc_dagster.printable import fenced, printable
from webarc_dagster.stages import RAW, TEXT

DATA_VERSION = "dagster/data_version"

_MAX_DIFF_LINES = 80
_MAX_DIFF_BYTES = 10_000_000

Metadata = dict[str, MetadataValue[Any]]


def events_for(
    instance: DagsterInstance,
    run: Run,
    stage: str,
    results: Sequence[Result],
    *,
    is_asset_run: bool,
) -> Iterator[AssetMaterialization | AssetObservation]:
    """An asset run reports every partition; a fetch job reports only what Dagster lacks."""
    if not results:
        return
    key = asset_key(run.source, stage)
    report_all = is_asset_run or run.force
    recorded = recorded_versions(instance, run.source, stage, [it.target.key for it in results])
    for result in results:
        partition, view = result.target.key, result.view
        if view and (
            (is_new := recorded.get(partition) != view.sha256) or result.is_changed or report_all
        ):
            metadata = _artifact_metadata(run, stage, result, view, with_diff=is_new)
            yield AssetMaterialization(
                key, partition=partition, metadata=metadata, tags={DATA_VERSION: view.sha256}
            )
        elif not view and result.visit and (result.is_changed or is_asset_run):
            yield AssetObservation(
                key, partition=partition, metadata=_failure_metadata(result.visit)
            )


def recorded_versions(
    instance: DagsterInstance, source: str, stage: str, keys: Sequence[str] | None = None
) -> dict[str, str | None]:
    """The data version that Dagster last recorded, for these partitions or for all."""
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        asset_key(source, stage), DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION], keys
    )
    return {key: values.get(DATA_VERSION) for key, values in tags.items()}


def _artifact_metadata(
    run: Run, stage: str, result: Result, view: View, *, with_diff: bool
) -> Metadata:
    version = run.archive.current(result.target.key)
    assert version
    visit = result.visit
    metadata: Metadata = {
        "url": MetadataValue.url(visit.url if visit else version.url),
        "http_status": MetadataValue.int(version.http_status),
        "size": MetadataValue.int(view.size),
        "path": MetadataValue.path(view.path),
        "sha256": MetadataValue.text(view.sha256),
        "fetched_at": MetadataValue.text(version.fetched_at),
    }
    if visit:
        metadata["outcome"] = MetadataValue.text(str(visit.outcome))
        if visit.moved_to:
            metadata["moved_to"] = MetadataValue.text(visit.moved_to)
    for fact in ("recipe", "note"):
        if view.facts.get(fact):
            metadata[fact] = MetadataValue.text(view.facts[fact])
    if stage == RAW and version.fields:
        metadata["fields"] = MetadataValue.json(dict(version.fields))
        numbers = numbers_in(version.fields, result.target.rules, version.kind)
        # Dagster plots each numeric label of an asset, so every watch has labels of its own.
        for name, number in numbers.items() if run.source == WATCH else ():
            metadata[f"{result.target.title}: {name}"] = MetadataValue.float(number)
    if "chunks" in view.facts:
        metadata["chunks"] = MetadataValue.int(view.facts["chunks"])
    with suppress(WebarcError):  # The text stage reports a failed extraction.
        preview = run.texts.opening(version, result.target.rules)
        metadata["preview"] = MetadataValue.text(printable(preview))
        if with_diff and stage in (RAW, TEXT) and (diff := _diff(run, result, version)):
            metadata["diff"] = MetadataValue.md(fenced(diff, "diff"))
    return metadata


def _diff(run: Run, result: Result, version: Version) -> str:
    if version.outcome is Outcome.NEW:
        return ""
    for _, old, new in run.archive.version_pairs(version.key):
        if max(old.size, new.size) > _MAX_DIFF_BYTES:
            return f"It is large; `webarc diff {version.key}` shows the change."
        lines = excerpt(compare(run.texts, old, new, result.target.rules).hunks)
        shown = "\n".join(islice(lines, _MAX_DIFF_LINES))
        return f"{shown}\n… `webarc diff {version.key}` shows all" if any(lines) else shown
    return ""


def _failure_metadata(visit: Visit) -> Metadata:
    values = {
        "url": visit.url,
        "outcome": visit.outcome,
        "reason": visit.reason,
        "detail": visit.detail,
    }
    return {name: MetadataValue.text(printable(str(value))) for name, value in values.items()}
