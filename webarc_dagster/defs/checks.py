"""Asset checks. Each judges the whole source, so a clean run of one key clears no other's fault."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dagster import AssetCheckEvaluation, AssetCheckSeverity, AssetCheckSpec, MetadataValue

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import Visit
from webarc_dagster.defs.events import Metadata
from webarc_dagster.defs.names import TARGETS, asset_key
from webarc_dagster.model import Listing, Target
from webarc_dagster.pipeline.due import is_overdue
from webarc_dagster.pipeline.run import Run
from webarc_dagster.printable import fenced
from webarc_dagster.recovery.integrity import check_run
from webarc_dagster.stages import RAW
from webarc_dagster.urls import redact

_LISTING = "listing"
_INTEGRITY = "integrity"
_MOST_NAMED = 200


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    promise: str
    is_broken_by: Callable[[Target, Visit], bool]


def _reason_is(*reasons: str) -> Callable[[Target, Visit], bool]:
    return lambda _, visit: visit.reason in reasons


CHECKS = (
    Check("robots", "robots.txt allows every target.", _reason_is("robots", "robots_unreachable")),
    Check("size", "Every target is within max_size.", _reason_is("too_large")),
    Check("redirects", "Every target is within max_redirects.", _reason_is("too_many_redirects")),
    Check(
        "health", "No target is refused, failed, gone or blocked.", lambda _, it: bool(it.reason)
    ),
    Check("on_schedule", "No scheduled target is overdue.", is_overdue),
)


def check_specs(source: str) -> list[AssetCheckSpec]:
    raw = asset_key(source, RAW)
    promises = {check.name: check.promise for check in CHECKS}
    promises[_INTEGRITY] = "The versions that the run stored read back with their hashes."
    return [AssetCheckSpec(name, asset=raw, description=it) for name, it in promises.items()]


def listing_check_spec(source: str) -> AssetCheckSpec:
    promise = "The listing could be read whole, and has not shrunk implausibly."
    return AssetCheckSpec(_LISTING, asset=asset_key(source, TARGETS), description=promise)


def listing_evaluation(source: str, listing: Listing) -> AssetCheckEvaluation:
    metadata: Metadata = {"problems": MetadataValue.int(len(listing.problems))}
    if listing.problems:
        lines = map(str, listing.problems[:_MOST_NAMED])
        metadata["causes"] = MetadataValue.md(fenced("\n".join(lines)))
    return AssetCheckEvaluation(
        asset_key=asset_key(source, TARGETS),
        check_name=_LISTING,
        passed=not listing.problems,
        severity=AssetCheckSeverity.ERROR,
        metadata=metadata,
    )


def evaluations(archive: Archive, source: str, listing: Listing) -> Iterator[AssetCheckEvaluation]:
    troubled = set(archive.state.visits.keys(f"{source}:", having="reason"))
    suspects = [
        (target, visit)
        for target in listing.targets
        if not target.delisted
        and (target.key in troubled or target.schedule)
        and (visit := archive.visit(target.key))
        and visit.url == redact(target.url)
    ]
    for check in CHECKS:
        offenders = [visit for target, visit in suspects if check.is_broken_by(target, visit)]
        yield AssetCheckEvaluation(
            asset_key=asset_key(source, RAW),
            check_name=check.name,
            passed=not offenders,
            severity=AssetCheckSeverity.ERROR,
            metadata=_naming(offenders),
        )
    yield listing_evaluation(source, listing)


def integrity_evaluation(run: Run) -> AssetCheckEvaluation:
    count, faults = check_run(run)
    metadata: Metadata = {"versions": MetadataValue.int(count)}
    if faults:
        metadata["causes"] = MetadataValue.md(fenced("\n".join(map(str, faults[:_MOST_NAMED]))))
    return AssetCheckEvaluation(
        asset_key=asset_key(run.source, RAW),
        check_name=_INTEGRITY,
        passed=not faults,
        severity=AssetCheckSeverity.ERROR,
        metadata=metadata,
    )


def _naming(offenders: Sequence[Visit]) -> Metadata:
    metadata: Metadata = {"offenders": MetadataValue.int(len(offenders))}
    named = offenders[:_MOST_NAMED]
    if named:
        more = ", … (`webarc status` lists all)" if len(offenders) > len(named) else ""
        metadata["targets"] = MetadataValue.text(", ".join(visit.key for visit in named) + more)
    lines = [f"{it.key} {it.url}\n  {_cause(it)}" for it in named]
    if lines:
        metadata["causes"] = MetadataValue.md(fenced("\n".join(lines)))
    return metadata


def _cause(visit: Visit) -> str:
    if visit.reason:
        return f"{visit.outcome} ({visit.reason}): {visit.detail}"
    return f"last checked at {visit.checked_at}"
