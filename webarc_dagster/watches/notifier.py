"""Sends plain text through Apprise."""

import logging
import re
from dataclasses import dataclass
from hashlib import sha256

from apprise import Apprise, NotifyFormat, NotifyType

from webarc_dagster.config import CONFIG_FILE, WatchSettings
from webarc_dagster.errors import ConfigError
from webarc_dagster.printable import printable

_LONGEST_BODY = 1800

logging.getLogger("apprise").propagate = False  # Its messages can hold a service's token.
logging.getLogger("apprise").addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    body: str
    is_trouble: bool = False


@dataclass(frozen=True, slots=True)
class Destination:
    name: str  # For the journal: it outlasts a reordering, and gives away nothing of the address.
    place: str  # For a person: where it stands in the configuration.
    service: Apprise


def destinations(watch: WatchSettings) -> list[Destination]:
    found = {}
    for number, given in enumerate(watch.notify, 1):
        place = f"watch.{watch.name}.notify.{number}"
        url = given if isinstance(given, str) else given.read(place)
        name = sha256(given.encode()).hexdigest()[:8] if isinstance(given, str) else given.env
        found[name] = Destination(name, place, Apprise())
        if not found[name].service.add(url):
            raise ConfigError(f"{CONFIG_FILE}: {place}: Apprise does not know this kind of URL")
    return list(found.values())


def send(destination: Destination, message: Message) -> bool:
    body = printable(message.body)
    if len(body) > _LONGEST_BODY:
        body = f"{body[:_LONGEST_BODY]}…"
    # In a chat, a page's "@everyone" or "<!channel>" would ring every phone.
    body = re.sub(r"(?<!\S)[-+]?@(?=\w)|@(?=everyone|here)|<(?=[!@#])", "\\g<0>\u200b", body)
    kind = NotifyType.WARNING if message.is_trouble else NotifyType.INFO
    return bool(destination.service.notify(body, message.title, kind, NotifyFormat.TEXT))
