"""How a mapping is saved makes no difference, and one that cannot be used is refused clearly."""

from pathlib import Path

import pytest

from webarc_dagster.errors import ConfigError
from webarc_dagster.mapping.candidates import MAX_ENTRIES, MAX_URLS
from webarc_dagster.mapping.mapping_file import MappingFile, read_mapping
from webarc_dagster.mapping.text_file import MAX_BYTES
from webarc_dagster_tests.support.mappings import SETTINGS, A, B, entry, write

CLEAN = entry(1, A, label="Café") + entry(2, B)


def read(root: Path, content: str | bytes) -> MappingFile:
    write(root, SETTINGS.file, content)
    return read_mapping(root, SETTINGS)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n", "\u200b\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("web:001", "\x1b[31mweb:001\x1b[0m"),
        CLEAN.rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path: Path, saved: str) -> None:
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


def test_a_missing_mapping_is_empty(tmp_path: Path) -> None:
    assert read_mapping(tmp_path, SETTINGS) == MappingFile((), ())


def test_a_folder_in_place_of_the_mapping_is_refused(tmp_path: Path) -> None:
    (tmp_path / SETTINGS.file).mkdir(parents=True)
    with pytest.raises(ConfigError, match="cannot be read"):
        read_mapping(tmp_path, SETTINGS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (("\n\n" + CLEAN).encode("cp1252"), "3: .*not UTF-8"),
        (CLEAN.encode("utf-16"), "1: .*not UTF-8"),
        ("web:1".encode("utf-16-le"), "1: .*not UTF-8"),
        ("\n" + "> " * 51 + "x", "2: .*deeper than the limit of 50"),
        ("\n" + "x" * 20_001, "2: .*20,000 characters"),
        ("\n" * 2_000_001, "2000001: .*2,000,000 lines"),
    ],
    ids=["cp1252", "utf-16", "no-mark", "nesting", "line", "lines"],
)
def test_a_refusal_names_file_line_and_cause(
    tmp_path: Path, content: str | bytes, cause: str
) -> None:
    with pytest.raises(ConfigError, match=f"^{SETTINGS.file}:{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("part", "count", "limit"),
    [
        ("x", MAX_BYTES + 1, "32,000,000 bytes"),
        ("web:1\n", MAX_ENTRIES + 1, "200,000 entries"),
        (entry(1, f"{A} " * 500), MAX_URLS // 500 + 1, "200,000 URLs"),
    ],
    ids=["bytes", "entries", "urls"],
)
def test_a_mapping_over_a_limit_is_refused_whole(
    tmp_path: Path, part: str, count: int, limit: str
) -> None:
    with pytest.raises(ConfigError, match=f"limit of {limit}"):
        read(tmp_path, part * count)


def test_a_hundred_thousand_entries_are_read(tmp_path: Path) -> None:
    mapping = read(tmp_path, "".join(entry(number, A) for number in range(100_000)))
    assert (len(mapping.entries), mapping.problems) == (100_000, ())
