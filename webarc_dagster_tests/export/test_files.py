import pytest

from webarc_dagster.errors import WebarcError
from webarc_dagster.export.destination import open_export_files
from webarc_dagster.export.schema import TABLES


def test_by_default_every_table_goes_to_a_folder_that_git_ignores(copy):
    written = copy.json("export")
    folder = copy.root / "webarc-export"
    assert [it["path"] for it in written] == [str(folder / f"{it}.parquet") for it in TABLES]
    assert written[0]["size"] == (folder / "targets.parquet").stat().st_size
    assert (folder / ".gitignore").read_text() == "*\n"


def test_one_existing_file_stops_the_whole_export_unless_forced(archived, tmp_path):
    (tmp_path / "fields.csv").write_text("mine")
    command = ("export", "--format", "csv", "--table", "targets", "--table", "fields")
    assert "--force" in archived.run(*command, "-o", str(tmp_path), status=2).stderr
    assert [(it.name, it.read_text()) for it in tmp_path.iterdir()] == [("fields.csv", "mine")]
    archived.run(*command, "-o", str(tmp_path), "--force")
    assert "price" in (tmp_path / "fields.csv").read_text()


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(WebarcError, match="exists"), open_export_files([path], overwrite=False):
        path.write_text("mine")
    assert [it.read_text() for it in tmp_path.iterdir()] == ["mine"]


def test_a_files_name_can_give_table_and_format(archived, tmp_path):
    assert "2 rows" in archived.run("export", "-o", str(tmp_path / "new/fields.jsonl")).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o all.csv", "--table"),
        ("-o chunks.csv --format jsonl", "named as csv"),
        ("-o chunks.xlsx", "shows no format"),
        ("-o chunks.csv.gz --format csv", "only a WARC"),
        ("--format warc --table chunks", "only versions"),
        ("-o - --table chunks", "--format"),
        ("-o data/webarc.json --format warc --force", "inside the archive"),
    ],
)
def test_a_request_that_makes_no_sense_writes_nothing(archived, monkeypatch, options, message):
    monkeypatch.chdir(archived.root)
    before = sorted(archived.root.iterdir())
    assert message in archived.run("export", *options.split(), status=2).stderr
    assert sorted(archived.root.iterdir()) == before


def test_the_default_folder_is_overwritten_and_a_table_may_be_an_argument(copy):
    for _ in range(2):
        [written] = copy.json("export", "fields", "--format", "csv")
        assert written["table"] == "fields"
