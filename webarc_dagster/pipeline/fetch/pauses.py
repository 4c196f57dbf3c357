"""Until when each host is paused, kept in the archive from one run to the next."""

from webarc_dagster.archive.archive import Archive


class HostPauses:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        times = ((host, archive.state.pauses.get(host)) for host in archive.state.pauses)
        self._saved = {host: time for host, time in times if time}
        self.until = dict(self._saved)  # The HTTP client updates this.

    def save(self) -> None:
        latest = dict(self.until)
        if latest != self._saved:
            with self._archive.writing():
                for host, _ in latest.items() ^ self._saved.items():
                    self._archive.state.pauses.put(host, latest.get(host))
            self._saved = latest
