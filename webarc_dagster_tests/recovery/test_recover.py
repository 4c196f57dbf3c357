import pytest

from webarc_dagster_tests.recovery.stored import cut_in_half, flip_bit

VIEWS = ("data/raw", "data/derived", ".webarc", "sources/web-index.json")


def remedies(stored, *options, status=0):
    return {it["subject"]: it["remedy"] for it in stored.json("recover", *options, status=status)}


@pytest.mark.parametrize("more", [(), ("data/visits",)])
def test_with_every_view_deleted_recover_rebuilds_the_same_views_offline(stored, more):
    def snapshot():
        hits = [stored.json("search", words) for words in ("antelope", "each week", "prose team")]
        return stored.files(), (stored.root / VIEWS[-1]).read_bytes(), hits

    before = snapshot()
    assert all(before[2])
    stored.delete(*VIEWS, *more)
    broken = stored.all_files()
    planned = remedies(stored)
    assert planned.keys() >= {"raw/web", "derived/watch/notes", "web index", "search index"}
    assert stored.all_files() == broken
    assert remedies(stored, "--apply") == planned
    assert remedies(stored) == {}
    assert snapshot() == before
    assert stored.site.requests == []


def test_a_version_is_restored_from_its_copy_without_a_request(stored):
    before, path = stored.files(), stored.path("web:001")
    stored.delete(f"data/{path}", f"data/{path}.meta.json", "data/visits")
    assert "raw/web/001" in remedies(stored, "--apply")[path]
    assert stored.files() == before
    assert stored.project.version("web:001").path == path
    assert stored.site.requests == stored.json("verify") == []


def test_a_version_is_restored_from_the_live_page_only_if_that_still_matches(stored):
    old, new = stored.path("web:001", 1), stored.path("web:001", 2)
    before = stored.files()
    stored.delete("data/raw")
    for path in (old, new):
        stored.edit(path, flip_bit)
    remedies(stored)
    remedies(stored, "--apply", "--offline", status=1)
    assert stored.site.requests == []
    assert remedies(stored, "--apply", status=1)[new] == f"restore it from {stored.urls[0]}"
    assert stored.files() == before | {old: flip_bit(before[old])}
    assert stored.faults() == {old: "altered"}


def test_what_nothing_restores_can_be_written_off_and_its_remains_are_kept(stored):
    old = stored.path("web:001", 1)
    stored.edit(old, cut_in_half)
    remains = (stored.data / old).read_bytes()
    remedies(stored, "--apply", "--write-off")
    assert stored.json("verify") == []
    assert [it.outcome for it in stored.project.history("web:001")] == ["changed", "written_off"]
    assert stored.project.status("web:001")[0].versions == 1
    assert remains in stored.files("visits/damaged").values()


def test_a_lost_sidecar_is_rebuilt_from_the_journal_and_says_so(stored):
    text = stored.project.text("web:001", 1)
    stored.edit(stored.path("web:001", 1) + ".meta.json", cut_in_half)
    remedies(stored, "--apply")
    shown = stored.run("show", "web:001", "--version", "1")
    assert shown.stdout.strip() == text.strip()
    assert "rebuilt" in shown.stderr
    assert stored.json("verify") == []


def test_an_altered_journal_is_repaired_from_the_sidecars(stored):
    before = stored.files()
    altered = [path for path, data in stored.files("journal").items() if b"/one" in data]
    for segment in altered:
        stored.edit(segment, lambda data: data.replace(b"/one", b"/two"))
    assert stored.faults() == dict.fromkeys(altered, "altered")
    remedies(stored, "--apply")
    assert stored.files() == before


def test_a_damaged_path_in_the_journal_invents_no_version(stored):
    before = stored.files("versions")
    for segment in stored.files("journal"):
        stored.edit(segment, lambda data: data.replace(b"web/001/2", b"web/001/1"))
    remedies(stored, "--apply")
    assert stored.json("verify") == []
    assert stored.files("versions") == before


def test_a_mapping_that_is_gone_comes_back_for_what_is_cited(stored):
    stored.write("docs/plan.md", "See [web:002].\n")
    stored.delete("docs/web-source-mapping.md")
    assert remedies(stored)["web:002"] == remedies(stored, "--apply")["web:002"]
    assert [row.url for row in stored.project.status("web")] == [stored.urls[1]]


def test_records_whose_line_endings_were_converted_come_back_exactly(stored):
    before = stored.files()
    records = [min(stored.files("journal")), stored.path("web:001", 1) + ".meta.json"]
    for path in records:
        stored.edit(path, lambda data: data.replace(b"\n", b"\r\n"))
    assert stored.faults().keys() == set(records)
    remedies(stored, "--apply")
    assert stored.files() == before


def test_the_facts_of_a_watch_that_was_removed_are_not_reported_missing(stored):
    before = stored.files("raw")
    stored.configure("")
    stored.delete("data/raw", "data/derived")
    remedies(stored, "--apply")
    assert stored.json("verify") == []
    assert stored.files("raw") == before


@pytest.mark.parametrize(
    ("folder", "change"),
    [
        ("journal", None),
        ("journal", cut_in_half),
        ("visits/state", cut_in_half),
        ("webarc.json", None),
    ],
)
def test_the_archives_own_records_are_repaired(stored, folder, change):
    versions = [row.versions for row in stored.project.status()]
    for path in stored.files(folder) or [folder]:
        stored.edit(path, change)
    remedies(stored, "--apply")
    assert stored.json("verify") == []
    assert [row.versions for row in stored.project.status()] == versions


def test_a_broken_search_index_is_rebuilt(stored):
    for path in stored.root.glob(".webarc/search-*/meta.json"):
        path.write_text("{")
    assert "search index" in remedies(stored, "--apply")
    assert stored.json("search", "antelope")[0]["key"] == "web:001"


def test_a_cited_tag_gets_its_entry_back_and_is_searchable_again(stored):
    stored.write("docs/plan.md", "See [web:004] and [web:009].\n")
    found = remedies(stored, "--apply", status=1)
    assert stored.urls[3] in found["web:004"]
    assert "no URL" in found["web:009"]
    assert stored.json("search", "capybara")[0]["key"] == "web:004"
