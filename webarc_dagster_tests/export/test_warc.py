import gzip
import json
from dataclasses import replace

import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.cli import main as warcio

from webarc_dagster.archive import captures
from webarc_dagster.export import export, rows
from webarc_dagster.model import Redirect
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article


def records(workspace, path, *names):
    """Each with its payload, from a file that `warcio check` has passed."""
    export(workspace.project, path, *names)
    with pytest.raises(SystemExit) as stop:
        warcio(["check", str(path)])
    assert stop.value.code == 0
    with path.open("rb") as file:
        return [(it, it.content_stream().read()) for it in ArchiveIterator(file)]


def uri(record):
    return record.rec_headers["WARC-Target-URI"]


def rewrite(workspace, key, **changes):
    project = workspace.project
    version = replace(project.version(key), **changes)
    with project.archive.writing():
        captures.write(project.store, [(version, project.raw(key))])
    return version


@pytest.mark.parametrize("name", ["all.warc", "all.warc.gz"])
def test_every_version_is_there_with_its_bytes_time_and_sidecar(archived, tmp_path, name):
    found = records(archived, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"WARC/1.1") == (name == "all.warc")
    assert {it.rec_headers.protocol for it, _ in found} == {"WARC/1.1"}
    by_id = {it.rec_headers["WARC-Record-ID"]: (it, body) for it, body in found}
    assert len(by_id) == len(found)
    sidecars = {
        json.loads(body)["path"]: by_id[record.rec_headers["WARC-Refers-To"]]
        for record, body in found
        if record.rec_type == "metadata"
    }
    for row in rows(archived.project, "versions"):
        record, body = sidecars.pop(row["path"])
        assert body == (archived.data / row["path"]).read_bytes()
        assert (uri(record), record.rec_headers["WARC-Date"]) == (
            row["final_url"],
            row["fetched_at"],
        )
    assert not sidecars


def test_the_listed_url_redirects_to_the_page(archived, tmp_path):
    _, (hop, _), (page, _), _ = records(archived, tmp_path / "one.warc", "web:002")
    assert uri(hop).endswith("/old")
    assert hop.http_headers.statusline == "301 Moved Permanently"
    assert hop.http_headers["Location"] == uri(page)


def test_redirects_that_return_to_the_page_do_not_replay_as_a_loop(copy, tmp_path):
    url = copy.project.version("web:002").final_url
    rewrite(copy, "web:002", redirects=(Redirect(url, 302), Redirect(f"{url}/cookie", 302)))
    found = records(copy, tmp_path / "one.warc", "web:002")
    assert [it.http_headers.get_statuscode() for it, _ in found if uri(it) == url] == ["200"]


def test_headers_describe_the_decoded_body(workspace, site, tmp_path):
    page = article("compressed").encode()
    headers = {"Content-Encoding": "gzip", "Set-Cookie": "a=b", "ETag": '"café"'}
    workspace.map(site.serve("/a", Page(gzip.compress(page), headers=headers)))
    workspace.fetch()
    _, (record, body), _ = records(workspace, tmp_path / "one.warc")
    assert dict(record.http_headers.headers) == {
        "Content-Type": "text/html; charset=utf-8",
        "Etag": '"café"',
        "Date": record.http_headers["Date"],
        "Content-Length": str(len(page)),
    }
    assert body == page


@pytest.mark.parametrize(
    ("origin", "expected"),
    [("listing", "urn:webarc:web:002"), ("imported", "https://example.org/a%20%C3%A9%0D%0AX:%201")],
)
def test_a_version_without_an_http_response_is_a_resource(copy, tmp_path, origin, expected):
    rewrite(copy, "web:002", origin=origin, headers={}, url="https://example.org/a é\r\nX: 1#top")
    _, (record, body), (_, sidecar) = records(copy, tmp_path / "one.warc", "web:002")
    assert (record.rec_type, uri(record), record.content_type) == (
        "resource",
        expected,
        "text/html",
    )
    assert (body, json.loads(sidecar)["origin"]) == (copy.project.raw("web:002"), origin)
