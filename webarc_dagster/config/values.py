"""The kinds of value that `webarc.toml` holds, each with its own check."""

import difflib
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from webarc_dagster.clock import seconds_in
from webarc_dagster.errors import ConfigError
from webarc_dagster.model import Schedule

CONFIG_FILE = "webarc.toml"

_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def _host_name(name: str) -> str:
    """Normalise a host name: lower case, no closing dot, and any port kept."""
    name = name.strip().lower()
    if not name or re.search(r"[/@\s]", name):
        raise ValueError(f"{name!r} is not a host name; write it like example.org")
    return name.rstrip(".")


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    path = Path((info.context or {}).get("root", ""), path.expanduser())
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def check_selector(selector: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector


def _cron(text: str) -> str:
    from cronsim import CronSim, CronSimError

    cron = " ".join(_CRON_NAMES.get(text.strip().lower(), text).split())
    try:
        if cron.count(" ") == 4 and next(CronSim(cron, datetime.now(UTC)), None):
            return cron
    except CronSimError:
        pass
    raise ValueError(f'{text!r} is not a cron schedule; write five fields, like "0 6 * * *"')


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write it like Europe/Berlin") from None
    return name


def _seconds(value: object) -> object:
    if isinstance(value, str) and (value := seconds_in(value)) is None:
        raise ValueError('write a number of seconds, or a span such as "12h" or "30d"')
    return value


def _list_of_one(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


HostName = Annotated[str, AfterValidator(_host_name)]
Selector = Annotated[str, AfterValidator(check_selector)]
Cron = Annotated[str, AfterValidator(_cron)]
Zone = Annotated[str, AfterValidator(_zone)]
ExistingFile = Annotated[Path, AfterValidator(_existing_file)]
Delay = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Span = Annotated[float, Field(ge=0, le=10**10), BeforeValidator(_seconds)]
Timeout = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Size = Annotated[ByteSize, Field(gt=0)]
OneOrMany = BeforeValidator(_list_of_one)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, raw: Any) -> Any:
        for key in raw if isinstance(raw, dict) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(key.lower(), cls.model_fields, 1, 0)
                hint = f"; the nearest known one is {nearest[0]!r}" if nearest else ""
                raise ValueError(f"unknown key {key!r}{hint}")
        return raw


class FromEnvironment(Section):
    env: str

    def read(self, setting: str) -> str:
        if not (value := os.environ.get(self.env, "").strip()):
            raise ConfigError(
                f"{CONFIG_FILE}: {setting}: the environment variable {self.env} is not set"
            )
        return value


class Scheduled(Section):
    schedule: Cron | None = None
    timezone: Zone = "UTC"

    @property
    def cron_schedule(self) -> Schedule | None:
        return Schedule(self.schedule, self.timezone) if self.schedule else None
