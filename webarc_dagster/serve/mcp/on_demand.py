"""The tools that reach the web. They exist only while `[fetch] on_demand` is on."""

import json
import subprocess
import sys
from collections import Counter, OrderedDict
from concurrent.futures import Future
from pathlib import Path
from threading import Lock, Thread
from typing import Annotated

from pydantic import Field

from webarc_dagster.config import CONFIG_FILE
from webarc_dagster.errors import ConfigError, UsageError, WebarcError
from webarc_dagster.model import Json, Outcome
from webarc_dagster.pipeline.preview import PagePreview
from webarc_dagster.project import Project
from webarc_dagster.serve.mcp.replies import (
    PAGE,
    Length,
    Offset,
    brief,
    facts,
    fitting,
    page_of_text,
    passage,
)

PATIENCE = 45  # Seconds. Clients commonly give up on a call after a minute.
_PAGES_KEPT = 8
_LONGEST_ERROR = 1000

Ended = subprocess.CompletedProcess[str]


class OnDemand:
    """Each call reads the project for itself, so that a slow site holds up no other tool."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._pages: OrderedDict[tuple[str, str | None], PagePreview] = OrderedDict()
        self._fetches: dict[str, Future[Ended]] = {}
        self._turn = Lock()

    def read_url(
        self,
        url: str,
        selector: Annotated[str | None, Field(description="Only this CSS selector.")] = None,
        save: Annotated[bool, Field(description="Also archive it, which gives it a key.")] = False,
        offset: Offset = 0,
        max_characters: Length = PAGE,
    ) -> Json:
        """Fetch one public page now and read its main text. It obeys robots.txt.

        Further pages, asked for with `next_offset`, come from the same capture.
        """
        project, request = self._project(), (url, selector)
        page = self._pages.get(request) if offset else None
        if page is None:
            page = project.read(url, selector=selector, save=save, trusted=False)
            if page.reason:
                raise WebarcError(f"{page.url} {page.outcome} ({page.reason}): {page.detail}")
            with self._turn:
                self._pages[request] = page
                if len(self._pages) > _PAGES_KEPT:
                    self._pages.popitem(last=False)
        origin = passage(page.key, page.url, page.fetched_at, page.sha256)
        return (
            origin | facts(page, "title detail") | page_of_text(page.text, offset, max_characters)
        )

    def fetch_source(
        self, source: Annotated[str, Field(description="A source such as web, or one key.")]
    ) -> Json:
        """Fetch a listed source or target again now, and report what is new or wrong.

        If `finished` is false the fetch goes on; call again to wait for it, which starts no other.
        """
        [(name, keys)] = self._project().catalog.select([source]).items()
        name = keys[0] if keys else name
        with self._turn:
            if name not in self._fetches:
                self._fetches[name] = self._start(name)
            fetch = self._fetches[name]
        try:
            ended = fetch.result(PATIENCE)
        except TimeoutError:
            return {"finished": False}
        self._fetches.pop(name, None)
        return {"finished": True} | _summary(ended)

    def _project(self) -> Project:
        project = Project(self._root)
        if not project.config.fetch.on_demand:
            raise ConfigError(f"this tool needs [fetch] on_demand = true in {CONFIG_FILE}")
        return project

    def _start(self, name: str) -> Future[Ended]:
        """As the command, so that the run shows in Dagster like any other."""
        ended: Future[Ended] = Future()
        command = [sys.executable, "-P", "-m", "webarc_dagster", "-C", str(self._root)]
        process = subprocess.Popen(
            [*command, "fetch", "--json", "--", name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

        def wait() -> None:
            output = process.communicate()
            ended.set_result(subprocess.CompletedProcess(name, process.returncode, *output))

        Thread(target=wait, daemon=True).start()
        return ended


def _summary(ended: Ended) -> Json:
    said = ended.stderr.strip()[-_LONGEST_ERROR:]
    try:
        rows = json.loads(ended.stdout)
    except ValueError:
        raise UsageError(f"the fetch failed: {said}") from None
    news = (row for row in rows if row["outcome"] not in (Outcome.UNCHANGED, Outcome.MINOR))
    shown = ("key", "url", "outcome", "reason", "detail", "fetched_at", "sha256")
    return {
        "all_well": ended.returncode == 0,
        "outcomes": Counter(row["outcome"] or "not_fetched" for row in rows),
        "news": fitting(({name: brief(row[name]) for name in shown} for row in news), PAGE),
    } | ({"messages": brief(said)} if ended.returncode and said else {})
