import json
import re

from webarc_dagster.archive.archive import Archive
from webarc_dagster.serve.report.site import write_report
from webarc_dagster.tuning import Tuning
from webarc_dagster_tests.serve.report.helpers import add_changes, fetch, report, texts
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article


def offer(price):
    return json.dumps({"price": f"${price}"}).encode()


def watch_price(workspace, site, more=""):
    url = site.serve("/offer", Page(offer(1), content_type="application/json"))
    workspace.configure(f'[[watch]]\nname = "gpu"\nurl = "{url}"\nfields.price = "price"\n{more}')


def test_sources_are_sorted_by_health_and_a_dead_one_keeps_its_text(workspace, site):
    pages = [site.serve(f"/{name}", article(f"About {name}.")) for name in "abcd"]
    workspace.map(*pages[:3], f"{pages[3]}?token=hunter2")
    site.serve("/d?token=hunter2", article("About d."))
    workspace.write("docs/a.md", f"See [web:004] at {pages[3]}?token=hunter2\n")
    fetch(workspace)
    site.serve("/b", article("About b, anew."))
    site.serve("/c", Page("", 301, {"Location": site.serve("/e", article("About c."))}))
    del site.pages["/d?token=hunter2"]
    fetch(workspace)
    folder = report(workspace)
    assert texts(folder / "index.html", ".group .health, .rows code") == [
        *("Broken", "web:004", "Needs a look", "web:003"),
        *("Changed", "web:002", "Healthy", "web:001"),
    ]
    assert set(texts(folder / "changes.html", ".news .health")) == {"Gone (not_found)", "Version 2"}
    dead = folder / "sources/web/004.html"
    assert texts(dead, ".history td:nth-child(3)") == ["Gone (not_found)", "New"]
    assert texts(dead, ".prose p")[-1] == "About d."
    assert not any(b"hunter2" in it.read_bytes() for it in folder.rglob("*.*"))

    workspace.map(pages[0])
    assert texts(report(workspace) / "index.html", ".rows code") == ["web:001"]
    assert not dead.exists()
    assert "Retired" in texts(report(workspace, "--all") / "index.html", ".group .health")


def test_what_is_unchanged_is_not_read_again_and_gives_the_same_pages(
    workspace, site, monkeypatch, tmp_path
):
    workspace.map(site.serve("/a", article("One.")))
    fetch(workspace)
    add_changes(workspace.project, "web:001", [(article("Two.").encode(), {})])
    page = report(workspace) / "sources/web/001.html"
    with monkeypatch.context() as patch:
        patch.delattr(Archive, "version_paths")
        assert workspace.json("report")["written"] == 0
        workspace.write("docs/a.md", "Newly cited [web:001].\n")
        assert workspace.json("report")["written"] == 1
    assert texts(page.parents[2] / "changes.html", "ins, .place") == ["Two", "docs/a.md:1"]
    kept = page.read_bytes()
    page.write_bytes(kept.replace(b"Two", b"Edited"))
    report(workspace)
    assert page.read_bytes() == kept


def test_a_long_history_is_cut_to_the_limits_and_its_plot_keeps_a_spike(workspace, site):
    workspace.tuning = Tuning(report_max_versions_read=150)
    watch_price(workspace, site)
    fetch(workspace)
    prices = [9999 if n == 70 else n for n in range(2, 201)]
    add_changes(workspace.project, "watch:gpu", ((offer(n), {"price": f"${n}"}) for n in prices))
    page = write_report(workspace.project).index.parent / "sources/watch/gpu.html"
    assert texts(page, "summary b") == [f"Version {n}" for n in range(200, 180, -1)]
    assert texts(page, ".history td:first-child") == [str(n) for n in range(200, 100, -1)]
    assert texts(page, ".scale span") == ["9,999", "51"]
    assert texts(page, ".aside code") == ["webarc changes watch:gpu", "webarc history watch:gpu"]
    assert "at most 20 of one source" in texts(page.parents[2] / "changes.html", ".lead")[0]


def test_a_watch_that_keeps_facts_plots_them_all(workspace, site):
    workspace.tuning = Tuning(report_max_versions_read=1)
    watch_price(workspace, site, 'store_as = "fact"')
    workspace.fetch()
    site.serve("/offer", Page(offer(7), content_type="application/json"))
    workspace.fetch()
    page = write_report(workspace.project).index.parent / "sources/watch/gpu.html"
    assert texts(page, ".scale span") == ["7", "1"]


def test_a_copy_that_was_not_fetched_is_marked_everywhere(workspace, site):
    workspace.map(site.serve("/a", article("One.")))
    fetch(workspace)
    copy = [(article("Two.").encode(), {})]
    add_changes(workspace.project, "web:001", copy, origin="second_hand")
    folder = report(workspace)
    for name in ("index.html", "changes.html"):
        assert texts(folder / name, ".origin") == ["second-hand"]
    page = folder / "sources/web/001.html"
    assert texts(page, ".history td:nth-child(3)") == ["Changed second-hand", "New"]
    assert re.search("second-hand: captured on", texts(page, ".notice")[0])


def test_a_damaged_version_affects_only_its_own_page_until_it_is_repaired(workspace, site):
    workspace.map(site.serve("/a", article("One.")), site.serve("/b", article("Well.")))
    fetch(workspace)
    add_changes(workspace.project, "web:001", [(article("Two.").encode(), {})])
    body = workspace.data / workspace.project.version("web:001").path
    body.rename(body.with_name("away"))
    assert "web:001" in workspace.run("report", status=1).stderr
    pages = workspace.root / ".webarc/report/sources/web"
    assert "is missing" in texts(pages / "001.html", ".notice")[0]
    assert texts(pages / "002.html", ".prose p")[-1] == "Well."
    body.with_name("away").rename(body)
    report(workspace)
    assert texts(pages / "001.html", ".diff del") == ["One"]


def test_a_purged_target_leaves_no_page_and_no_word_of_its_text(workspace, site):
    workspace.map(site.serve("/a", article("Confidential one.")))
    fetch(workspace)
    add_changes(workspace.project, "web:001", [(article("Confidential two.").encode(), {})])
    folder = report(workspace)
    workspace.run("purge", "web:001", "--yes")
    report(workspace)
    assert not (folder / "sources/web/001.html").exists()
    assert not any(b"Confidential" in it.read_bytes() for it in folder.rglob("*.*"))
