"""Runs `git` in one folder, whatever repository the environment points at."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from webarc_dagster.errors import ArchiveError, ConfigError
from webarc_dagster.printable import one_line
from webarc_dagster.urls import redact

# A hook that runs webarc has these set for its own repository.
_INHERITED = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)")
_SETTINGS = (
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.fsync=committed,reference",
    "core.longpaths=true",
)
_LONGEST_WAIT = 3600


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)

    def having(self, **environment: str) -> Self:
        return replace(self, environment={**self.environment, **environment})

    def __call__(self, *arguments: str, given: Iterable[str] | str = "") -> str:
        """`given` is the input: a text, or records for a command that takes `-z`."""
        done = self._run(arguments, given)
        if done.returncode:
            said = re.sub(r"\w+://[^\s']+", lambda url: redact(url[0]), os.fsdecode(done.stderr))
            verb = next(it for it in arguments if it != "-c" and "=" not in it)
            raise ArchiveError(f"git {verb} failed in {self.folder}: {one_line(said.strip())}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def records(self, *arguments: str) -> list[str]:
        return self(*arguments).split("\0")[:-1]

    def maybe(self, *arguments: str) -> str | None:
        """For a question that Git answers with a failure when there is no such thing."""
        done = self._run(arguments, "")
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def _run(
        self, arguments: Iterable[str], given: Iterable[str] | str
    ) -> subprocess.CompletedProcess[bytes]:
        text = given if isinstance(given, str) else "".join(f"{record}\0" for record in given)
        inherited = {name: it for name, it in os.environ.items() if not _INHERITED.fullmatch(name)}
        settings = (part for setting in _SETTINGS for part in ("-c", setting))
        try:
            return subprocess.run(
                ["git", "-C", str(self.folder), "--literal-pathspecs", *settings, *arguments],
                input=os.fsencode(text),
                capture_output=True,
                env={**inherited, "GIT_TERMINAL_PROMPT": "0", **self.environment},
                timeout=_LONGEST_WAIT,
            )
        except FileNotFoundError:
            raise ConfigError('[archive] backend = "git" needs the program git') from None
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ArchiveError(f"git failed in {self.folder}: {error}") from error
