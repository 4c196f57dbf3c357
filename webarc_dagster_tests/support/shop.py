import json

from webarc_dagster_tests.support.loopback import Page


class Shop:
    """A product page that is watched as watch:gpu, and a receiver of notifications."""

    def __init__(self, workspace, site):
        self.workspace, self.site = workspace, site
        self.url = site.url("/gpu")
        self.inboxes = {}
        self.offer("$1,299.00")

    def offer(self, price, blurb="A fast card.", ticker="9 left"):
        self.site.serve(
            "/gpu",
            f"<title>GPU</title><p>Deals of the day: {ticker}</p><div id=offer><h1>GPU</h1>"
            f"<p>{blurb}</p><b class=price>{price}</b> <i class=ticker>{ticker}</i></div>",
        )

    def receiver(self, name="inbox", status=200):
        inbox = self.inboxes.setdefault(name, [])

        def receive(handler):
            if status == 200:
                inbox.append(json.loads(handler.body))
            return Page(status=status)

        return self.site.serve(f"/{name}", receive).replace("http", "json")

    @property
    def inbox(self):
        return self.inboxes["inbox"]

    def watch(self, more="", fields='{ price = ".price" }', before=""):
        self.workspace.configure(
            f'{before}\n[[watch]]\nname = "gpu"\nurl = "{self.url}"\nselector = "#offer"\n'
            f'ignore = [".ticker"]\nfields = {fields}\n{more}\n'
        )

    def visit(self, *offer, **details):
        if offer:
            self.offer(*offer, **details)
        return self.workspace.fetch()["watch:gpu"]

    @property
    def notes(self):
        return [
            note.decode() for _, note in sorted(self.workspace.files("derived/watch/notes").items())
        ]

    @property
    def facts(self):
        lines = b"".join(self.workspace.files("derived/watch/facts").values()).splitlines()
        return list(map(json.loads, lines))
