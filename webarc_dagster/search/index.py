"""The full-text index: a view of the chunks, kept with the project and rebuilt at will."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import tantivy
from pydantic_core import from_json, to_json
from tantivy import Document, Query

from webarc_dagster.errors import ArchiveError
from webarc_dagster.model import Json
from webarc_dagster.search.terms import analyzer, normalize, without_link_targets

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FOLDER = "search-2"  # A new schema or analyzer takes a new folder, which then fills itself.
_SHOWN = ("key", "url", "title", "heading", "page", "text", "sha256", "fetched_at", "caveat")
_STORED = (*_SHOWN, "label", "number")
_WRITER_MEMORY = 96_000_000
_SMALL = 500  # Passages. Among so few, deleted ones would skew the weights of words.


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("key", "source", "stamp"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("words", tokenizer_name="words")
    return builder.add_bytes_field("record", stored=True).build()


SCHEMA = _schema()
_spelled_name = lru_cache(maxsize=64)(normalize)  # A page's title comes with each of its chunks.


@dataclass(frozen=True, slots=True)
class Update:
    key: str
    chunks_sha256: str
    chunks: Iterable[Json]
    caveat: str | None


def index_folder(state_dir: Path) -> Path:
    return state_dir / _FOLDER


def index_revision(state_dir: Path) -> tuple[int, int] | None:
    """Differs after every commit."""
    try:
        status = (index_folder(state_dir) / "meta.json").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


class SearchIndex:
    """Reads see the index as it was when this was opened, or when it last had the turn."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = index_folder(state_dir)
        with self._failures():
            if not index_revision(state_dir):
                self._folder.mkdir(parents=True, exist_ok=True)
                with self._lock:
                    tantivy.Index(SCHEMA, str(self._folder))
            self.revision = index_revision(state_dir)
            self._index = tantivy.Index.open(str(self._folder))
            self._index.config_reader("manual")
        self._index.register_tokenizer("words", analyzer())
        self._searcher = self._index.searcher()

    def holds(self, key: str, chunks_sha256: str) -> bool:
        return self._has("stamp", f"{key} {chunks_sha256}")

    def has(self, key: str) -> bool:
        return self._has("key", key)

    def keys(self, source: str) -> list[str]:
        """Among them may be some that were removed."""
        return [key for key, _ in self._searcher.terms_with_prefix("key", f"{source}:")]

    def best(self, queries: Sequence[Query], limit: int) -> list[Json]:
        """The passages that score highest by any of the queries."""
        with self._failures():
            found = [it for q in queries for it in self._searcher.search(q, limit, False).hits]
            best: dict[tuple[int, int], Json] = {}
            for score, address in sorted(found, key=lambda it: -it[0]):
                if (place := (address.segment_ord, address.doc)) not in best and len(best) < limit:
                    record = self._record(address)
                    best[place] = {name: record.get(name) for name in _SHOWN}
                    best[place]["score"] = round(score, 4)
            return list(best.values())

    def replace(self, updates: Iterable[Update], threads: int = 2) -> None:
        has_deleted = False
        with self.turn():
            with self._writing(threads) as writer:
                for update in updates:
                    if self.has(update.key):
                        writer.delete_documents_by_term("key", update.key)
                        has_deleted = True
                    # In the same commit as the chunks, so the index always knows what it holds.
                    writer.add_document(
                        _document({"key": update.key, "stamp": update.chunks_sha256})
                    )
                    for chunk in update.chunks:
                        writer.add_document(_document(chunk | {"caveat": update.caveat}))
            if has_deleted:
                self._tidy_if_small()

    def remove(self, keys: Sequence[str]) -> None:
        if present := [key for key in keys if self.has(key)]:
            with self.turn():
                with self._writing() as writer:
                    for key in present:
                        writer.delete_documents_by_term("key", key)
                self._tidy_if_small()

    def rewrite(self) -> None:
        """Leave nothing of removed passages in the files. It costs as much as indexing anew."""
        with self.turn(), self._writing() as writer:
            writer.delete_all_documents()
            everything = self._searcher.search(Query.all_query(), self._searcher.num_docs + 1)
            for _, address in everything.hits:
                writer.add_document(_document(self._record(address)))

    @contextmanager
    def turn(self, *, wait: bool = True) -> Iterator[None]:
        """Be the one writer. Without `wait`, raises `IndexBusyError` if another is."""
        from filelock import Timeout

        with self._failures():
            try:
                held = self._lock.acquire(blocking=wait)
            except Timeout:
                raise IndexBusyError from None
            with held:
                self._reload()
                yield

    def _tidy_if_small(self) -> None:
        if self._searcher.num_docs <= _SMALL:
            self.rewrite()

    def _record(self, address: tantivy.DocAddress) -> Json:
        record: Json = from_json(self._searcher.doc(address)["record"][0])
        return record

    def _has(self, field: str, value: str) -> bool:
        # The count is quick, but includes deleted passages.
        if not self._searcher.doc_freq(field, value):
            return False
        query = Query.term_query(SCHEMA, field, value, "basic")
        return bool(self._searcher.search(query, 1, count=False).hits)

    def _reload(self) -> None:
        self.revision = index_revision(self._folder.parent)
        self._index.reload()
        self._searcher = self._index.searcher()

    @contextmanager
    def _writing(self, threads: int = 2) -> Iterator[tantivy.IndexWriter]:
        writer = self._index.writer(_WRITER_MEMORY, num_threads=threads)
        try:
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()
        self._reload()

    @cached_property
    def _lock(self) -> "BaseFileLock":
        """Tantivy refuses a second writer; this makes it wait."""
        from filelock import FileLock  # Slow to import, and searching never locks.

        return FileLock(self._folder / "turn.lock")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError) as error:
            raise ArchiveError(
                f"the search index failed: {error}. Delete {self._folder} to have it rebuilt"
            ) from error


class IndexBusyError(Exception):
    """Another process is writing to the index."""


def _document(record: Json) -> Document:
    """Of a chunk, or of the stamp that says which chunks a key has."""
    document, key = Document(), record["key"]
    document.add_text("key", key)
    if "stamp" in record:
        document.add_text("stamp", f"{key} {record['stamp']}")
        document.add_bytes("record", to_json(record))
        return document
    document.add_text("source", key.partition(":")[0])
    for name in _names(record):
        document.add_text("words", _spelled_name(name))
    document.add_text("words", normalize(without_link_targets(record["text"])))
    document.add_bytes("record", to_json({name: record.get(name) for name in _STORED}))
    return document


def _names(chunk: Json) -> list[str]:
    """Titles and headings weigh more by being said again. One field keeps a query fast."""
    title, headings = chunk["title"], chunk["heading"].split(" > ") if chunk["heading"] else []
    # The top heading and the label often repeat the title, but for the site's name.
    others = (it for it in (chunk["label"], *headings) if not f"{title} ".startswith(f"{it} "))
    return [title, *others, *([title, title] if chunk["number"] == 1 else headings[-1:])]
