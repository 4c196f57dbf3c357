"""The chunks stage: passages of the text, each able to say where it came from."""

from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256

from webarc_dagster.archive.records import Version, View, encode
from webarc_dagster.archive.views import PendingView
from webarc_dagster.model import Stage, Target
from webarc_dagster.parsers.chunks import RECIPE, split
from webarc_dagster.pipeline import publishing
from webarc_dagster.pipeline.run import Run
from webarc_dagster.urls import redact


def produce(run: Run) -> Iterator[Sequence[publishing.Item]]:
    targets = publishing.prefetched(run, partial(_prefetch, run))
    return publishing.view_batches(run, targets, partial(_chunks, run))


def _prefetch(run: Run, targets: list[Target]) -> None:
    views = run.archive.views
    pairs = ((views.get(Stage.TEXT, it.key), views.get(Stage.CHUNKS, it.key)) for it in targets)
    views.prefetch(
        text
        for text, chunks in pairs
        if text and (run.force or not chunks or chunks.facts["recipe"] != RECIPE)
    )


def _chunks(run: Run, target: Target, version: Version) -> PendingView | View:
    text = run.texts.view(version, target.rules)
    if text is None:
        raise publishing.out_of_date(Stage.TEXT)
    origin = {
        "key": target.key,
        "url": _url_of(run, version),
        "title": text.facts["title"] or redact(target.title),
        "label": redact(target.title),
        "sha256": version.sha256,
        "fetched_at": version.fetched_at,
        "input_sha256": text.sha256,
        "recipe": RECIPE,
    }
    path = run.archive.views.path_for(Stage.CHUNKS, target, version)
    basis = sha256(encode(origin)).hexdigest()[:32]
    if view := publishing.fresh_view(run, Stage.CHUNKS, target, path, basis):
        return view
    records = (
        {
            **origin,
            "number": number,
            "heading": " > ".join(chunk.headings) or None,
            "heading_path": chunk.headings,
            "page": chunk.page,
            "text": chunk.text,
        }
        for number, chunk in enumerate(
            split(run.texts.text(version, target.rules), version.kind), 1
        )
    )
    # Raw, these would end a line for some readers of JSON Lines.
    lines = b"".join(map(encode, records))
    for separator in "\u0085\u2028\u2029":
        lines = lines.replace(separator.encode(), b"\\u%04x" % ord(separator))
    facts = {"version": version.path, "recipe": RECIPE, "chunks": lines.count(b"\n")}
    return PendingView(target.key, publishing.view_of(path, basis, lines, facts), lines)


def _url_of(run: Run, version: Version) -> str:
    """Where the version was last seen: a re-pointed entry may serve the very same content."""
    visit = run.archive.visit(version.key)
    if visit and visit.confirmed and visit.confirmed.version == version.path:
        return visit.confirmed.url
    return version.url
