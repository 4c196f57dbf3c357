"""A project with a little of everything in its archive, fetched once and copied for each test."""

import copy
import json
import shutil

from webarc_dagster_tests.support.loopback import Page, Site
from webarc_dagster_tests.support.project import UserProject, article

BLOCK_PAGE = (
    "<title>Just a moment...</title><p>Checking your browser before accessing.</p><!--blockword-->"
)
WATCH = """
[llm]
base_url = "{origin}/v1"
model = "small"
[[watch]]
name = "gpu"
url = "{origin}/gpu"
fields = {{ price = ".price" }}
store_as = ["note", "fact"]
llm = {{ summary = true }}
"""


def offer(price):
    return article(f"The zebracard costs <b class=price>{price}</b> today.", "Offer")


class StoredProject(UserProject):
    """web:001 has two versions, web:002 one and then a block page.

    web:003 is gone, and web:004 is retired.
    """

    def __init__(self, root):
        super().__init__(root)
        site = self.site = Site()
        completion = {"choices": [{"message": {"content": json.dumps({"summary": "Modelword."})}}]}
        site.serve(
            "/v1/chat/completions", Page(json.dumps(completion), 200, {}, "application/json")
        )
        self.configure(WATCH.format(origin=site.origin))
        self.urls = [site.url(f"/{name}") for name in ("one", "two", "gone", "retired")]
        self.map(*self.urls)
        site.serve("/one", article("Queues deliver each aardvark once."))
        site.serve("/two", article("Brokers keep each buffalo for a week.", "Brokers"))
        site.serve("/retired", article("Nobody cites this capybara now.", "Old"))
        site.serve("/gpu", offer("$1,299.37"))
        self.fetch()
        site.serve("/one", article("Queues deliver each antelope twice."))
        site.serve("/two", BLOCK_PAGE)
        site.serve("/gpu", offer("$999.41"))
        self.map(*self.urls[:3])
        self.fetch()
        self._pages = dict(site.pages)

    def copy(self, root):
        clone = copy.copy(self)
        shutil.copytree(self.root, root)
        clone.root, clone.data = root, root / "data"
        self.site.pages, self.site.requests = dict(self._pages), []
        return clone

    def path(self, key, number=None):
        return self.project.version(key, number).path

    def edit(self, path, change):
        """`change` is a function of the file's bytes, or None to delete it."""
        data = (self.data / path).read_bytes()
        (self.data / path).unlink()
        if change:
            (self.data / path).write_bytes(change(data))

    def delete(self, *names):
        for path in (self.root / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def faults(self):
        result = self.json("verify", status=1)
        return {fault["path"]: fault["damage"] for fault in result}

    def all_files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def flip_bit(data):
    return data[:40] + bytes([data[40] ^ 1]) + data[41:]


def cut_in_half(data):
    return data[: len(data) // 2]
