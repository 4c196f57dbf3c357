"""Rows, a DataFrame or files. Everywhere, `names` are keys or sources, and none means all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from webarc_dagster.errors import UsageError, WebarcError
from webarc_dagster.export.destination import drafts_of
from webarc_dagster.export.schema import TABLES, columns_of
from webarc_dagster.export.scope import Scope
from webarc_dagster.export.tables import table_rows
from webarc_dagster.export.text_formats import write_csv, write_jsonl
from webarc_dagster.model import Json
from webarc_dagster.workspace.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("parquet", "csv", "jsonl", "warc")

_WARC_FILE = "versions.warc.gz"
_OWN_FOLDER = "webarc-export"


@dataclass(frozen=True, slots=True)
class Exported:
    table: str
    format: str
    path: Path
    rows: int
    size: int


def rows(workspace: Workspace, table: str, *names: str) -> Iterator[Json]:
    """A table's rows, read as they are asked for. Values are as in a JSON Lines export."""
    return table_rows(Scope(workspace, names), table)


def frame(workspace: Workspace, table: str, *names: str) -> "pd.DataFrame":
    """A whole table in memory, typed as in a Parquet export."""
    from webarc_dagster.export.arrow import data_frame

    return data_frame(columns_of(table), rows(workspace, table, *names))


def export(
    workspace: Workspace,
    to: str | Path | None = None,
    *names: str,
    format: str | None = None,
    tables: Sequence[str] = (),
    overwrite: bool = False,
) -> list[Exported]:
    """Write a file, if `to` has an extension, or else a folder with a file for each table."""
    place = workspace.root / _OWN_FOLDER if to is None else Path(to).expanduser().absolute()
    is_file = bool(place.suffix) and not place.is_dir()
    format = _format_of(place, format) if is_file else format or FORMATS[0]
    if is_file:
        named = [place.stem] if place.stem in TABLES and format != "warc" else []
        paths = {_one_table(format, tables or named): place}
    else:
        paths = {
            table: place / (_WARC_FILE if format == "warc" else f"{table}.{format}")
            for table in _tables(format, tables)
        }
    scope, real = Scope(workspace, names), [path.resolve() for path in paths.values()]
    if any(path.is_relative_to(Path(workspace.store.location).resolve()) for path in real):
        raise UsageError(f"{place} is inside the archive; export to another place")
    with drafts_of(real, overwrite=overwrite or to is None) as files:
        if to is None:  # Like the archive, its content stays out of the project's repository.
            (place / ".gitignore").write_text("*\n")
        return [
            Exported(table, format, path, _write(file, scope, table, format, path), file.tell())
            for (table, path), file in zip(paths.items(), files, strict=True)
        ]


def export_to(
    workspace: Workspace, file: IO[bytes], *names: str, format: str, tables: Sequence[str] = ()
) -> int:
    """Write one table, or a gzipped WARC, to an open binary file. Returns the number of rows."""
    table = _one_table(format, tables)
    try:
        count = _write(file, Scope(workspace, names), table, format, Path(_WARC_FILE))
        file.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, which is no failure to report.
    except OSError as error:
        raise WebarcError(f"cannot write the export: {error}") from error
    return count


def _write(file: IO[bytes], scope: Scope, table: str, format: str, path: Path) -> int:
    if format == "warc":
        from webarc_dagster.export.warc import write_warc

        return write_warc(file, scope, compress=path.suffix.lower() == ".gz")
    if format == "parquet":
        from webarc_dagster.export.arrow import write_parquet

        return write_parquet(file, columns_of(table), table_rows(scope, table))
    write = write_csv if format == "csv" else write_jsonl
    return write(file, columns_of(table), table_rows(scope, table))


def _format_of(path: Path, asked: str | None) -> str:
    name = path.name.lower()
    implied = "warc" if name.endswith(".warc.gz") else name.rpartition(".")[2]
    if implied in FORMATS and asked in (None, implied):
        return implied
    if implied == "gz":
        raise UsageError(f"{path.name}: only a WARC is written with gzip, as .warc.gz")
    if implied in FORMATS:
        raise UsageError(f"{path.name} is named as {implied}, but the format is {asked}")
    if asked is None:
        raise UsageError(f"the name {path.name} shows no format; give one of {', '.join(FORMATS)}")
    return asked


def _tables(format: str, asked: Sequence[str]) -> list[str]:
    if format not in FORMATS:
        raise UsageError(f"there is no format {format!r}; use {', '.join(FORMATS)}")
    for table in asked:
        columns_of(table)
    if format == "warc" and set(asked) - {"versions"}:
        raise UsageError("a WARC holds only versions; for other tables use parquet, csv or jsonl")
    return ["versions"] if format == "warc" else list(dict.fromkeys(asked or TABLES))


def _one_table(format: str, asked: Sequence[str]) -> str:
    first, *more = _tables(format, asked)
    if more:
        raise UsageError(
            f"a file holds one table; choose one of {', '.join(TABLES)} with --table, "
            "or export to a folder"
        )
    return first
