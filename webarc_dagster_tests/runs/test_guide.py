import json
import re
import subprocess
import sys
from pathlib import Path

from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article

GUIDE = (Path(__file__).parents[2] / "docs/adding-a-source.md").read_text(encoding="utf-8")
OWN_TEXT = """
    @staticmethod
    def extract(body, content_type, url):
        return "In our own words"
"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.S)


def test_the_scaffold_and_the_guides_example_work_in_a_users_folder(workspace, site):
    (adapter, test), (table, _) = blocks("python"), blocks("toml")
    scaffold = workspace.json("new-adapter", "annual-reports")["config"]
    workspace.run("new-adapter", "rulings")
    assert "File exists" in workspace.run("new-adapter", "rulings", status=2).stderr
    workspace.write("webarc_sources/rulings/__init__.py", adapter + OWN_TEXT)
    workspace.write("webarc_sources/rulings/test_rulings.py", test)
    pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "webarc_sources"]
    assert b"2 passed" in subprocess.check_output(pytest, cwd=workspace.root)

    rows = [
        {"year": 2026, "number": number, "file": file, "title": "Tolls", "status": "final"}
        for number, file in ((14, site.serve("/14", article("aardvark"))), (15, None))
    ]
    site.serve("/rulings.json", Page(json.dumps(rows), content_type="application/json"))
    site.serve("/reports/", article('Our reports:<ul><li><a href="../14">2026</a></ul>'))
    workspace.configure((scaffold + table).replace("https://example.org", site.origin))
    report, ruling, record = workspace.fetch().values()
    assert {report.outcome, ruling.outcome, record.outcome} == {"new"}
    assert (record.key, record.fields) == ("rulings:2026-15", {"status": "final"})
    assert "aardvark" in workspace.project.text(report.key)
    assert workspace.project.text("rulings:2026-14") == "In our own words"
