"""Decodes, hashes and spools a body as it arrives, in bounded memory."""

import hashlib
import tempfile
from collections.abc import Iterator
from typing import IO

from zlib_ng import zlib_ng as zlib

from webarc_dagster.model import KnownBody
from webarc_dagster.net.errors import FetchError

_MAX_IN_MEMORY_BYTES = 512 * 1024
_PIECE_BYTES = 256 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
# Misconfigured servers put these in Content-Encoding, and mean no encoding.
_NO_ENCODING = {"", "identity", "none", "utf-8", "utf8", "binary", "8bit"}


class Gunzip:
    """Any number of members. What follows the last is ignored, as gzip(1) ignores it."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(wbits=31)
        self._after_member = b""
        self._started = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._started = self._started or bool(data)
        while True:
            if self._member.eof:
                data = self._after_member + data
                if not data.startswith(_GZIP_MAGIC):
                    self._after_member = data[:2]
                    return
                self._member, self._after_member = zlib.decompressobj(wbits=31), b""
            piece = self._member.decompress(data, _PIECE_BYTES)
            yield piece
            data = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
            if not data and len(piece) < _PIECE_BYTES:
                return

    @property
    def is_complete(self) -> bool:
        return not self._started or (self._member.eof and self._after_member != _GZIP_MAGIC[:1])


class Body:
    """Keeps the first `limit` decoded bytes, and notes whether there were more."""

    def __init__(self, content_encoding: str, limit: int, known: KnownBody | None = None) -> None:
        codings = [name.strip() for name in content_encoding.lower().split(",")]
        codings = [name for name in codings if name not in _NO_ENCODING]
        if codings not in ([], ["gzip"], ["x-gzip"]):
            detail = (
                f"the server sent Content-Encoding {content_encoding[:40]!r}; only gzip is read"
            )
            raise FetchError("http_error", detail)
        self._gunzip = Gunzip() if codings else None
        self._limit = limit
        self._hash = hashlib.sha256()
        self.file = spool()
        self.received = 0
        self.size = 0
        self.overflowed = False
        self._gzip_hash = hashlib.sha256()
        # Decoding is most of the cost of a page, so put it off while the body may be a known one.
        may_be_known = codings and known and known.gzip_sha256 and known.size <= limit
        self._known = known if may_be_known else None
        self._undecoded: list[bytes] = []

    def feed(self, data: bytes) -> None:
        self.received += len(data)
        if self._gunzip:
            self._gzip_hash.update(data)
        self._undecoded.append(data)
        if not self._known or self.received > _MAX_IN_MEMORY_BYTES:
            self._decode()

    def _decode(self) -> None:
        data, self._undecoded, self._known = b"".join(self._undecoded), [], None
        try:
            for piece in self._gunzip.feed(data) if self._gunzip else (data,):
                kept = piece[: self._limit - self.size]
                self._hash.update(kept)
                self.size += self.file.write(kept)
                if len(kept) < len(piece):
                    self.overflowed = True
                    return
        except zlib.error:  # type: ignore[misc]  # Its stub is wrong.
            raise FetchError("truncated", "the gzip stream is damaged", retry=True) from None
        # An endless stream can decode to nothing, while every byte of it extends the timeout.
        self.overflowed = self.received > max_encoded_size(self._limit)

    def finish(self) -> None:
        if self._known and self._known.gzip_sha256 == self.gzip_sha256:
            self.size = self._known.size
            self.file.close()
            return
        self._known = None
        if self._undecoded:
            self._decode()
        if self._gunzip and not self._gunzip.is_complete and not self.overflowed:
            raise FetchError("truncated", "the gzip stream ends early", retry=True)
        self.file.seek(0)

    @property
    def sha256(self) -> str:
        return self._known.sha256 if self._known else self._hash.hexdigest()

    @property
    def gzip_sha256(self) -> str | None:
        return self._gzip_hash.hexdigest() if self._gunzip else None


def spool() -> IO[bytes]:
    """A file for a body: in memory while it is small."""
    return tempfile.SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES)


def max_encoded_size(size: int) -> int:
    return size + size // 8 + 4096
