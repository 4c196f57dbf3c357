"""Runs `git` in one folder, whatever repository the environment points at."""

import os
import re
import subprocess
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from webarc_dagster.errors import ArchiveError, ConfigError
from webarc_dagster.printable import one_line
from webarc_dagster.urls import redact

# A hook that runs webarc has these set for its own repository.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|LITERAL_PATHSPECS)"
)
_ARCHIVE_OPTIONS = (
    "--literal-pathspecs",
    *("-c", "core.autocrlf=false"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.splitIndex=false"),
    *("-c", "core.fsync=committed,reference"),
    *("-c", "core.longpaths=true"),
)
_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    options: Sequence[str] = _ARCHIVE_OPTIONS

    def with_environment(self, **environment: str) -> Self:
        return replace(self, environment={**self.environment, **environment})

    def __call__(self, *arguments: str, stdin: Iterable[str] | str = "") -> str:
        """`stdin` is the input: a text, or records for a command that takes `-z`."""
        result = self._run(arguments, stdin)
        if result.returncode:
            stderr = re.sub(
                r"\w+://[^\s']+", lambda url: redact(url[0]), os.fsdecode(result.stderr)
            )
            verb = next(it for it in arguments if it != "-c" and "=" not in it)
            raise ArchiveError(f"git {verb} failed in {self.folder}: {one_line(stderr.strip())}")
        return os.fsdecode(result.stdout).removesuffix("\n")

    def records(self, *arguments: str) -> list[str]:
        return self(*arguments).split("\0")[:-1]

    def try_run(self, *arguments: str) -> str | None:
        """None if Git fails, which is how many of its queries say that there is no such thing."""
        result = self._run(arguments, "")
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")

    def lines(self, *arguments: str) -> Generator[bytes, None, None]:
        """The output as it comes, and nothing if Git fails. Closing this ends the process."""
        try:
            process = subprocess.Popen(
                self._command(arguments),
                env=self._variables(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError:
            return
        with process:
            assert process.stdout
            try:
                yield from process.stdout
            finally:
                process.kill()

    def _command(self, arguments: Iterable[str]) -> list[str]:
        return ["git", "-C", str(self.folder), *self.options, *arguments]

    def _variables(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not _REPOSITORY_VARIABLES.fullmatch(name)
        }
        return {**inherited, "GIT_TERMINAL_PROMPT": "0", **self.environment}

    def _run(
        self, arguments: Iterable[str], stdin: Iterable[str] | str
    ) -> subprocess.CompletedProcess[bytes]:
        text = stdin if isinstance(stdin, str) else "".join(f"{record}\0" for record in stdin)
        try:
            return subprocess.run(
                self._command(arguments),
                input=os.fsencode(text),
                capture_output=True,
                env=self._variables(),
                timeout=_TIMEOUT_SECONDS,
            )
        except FileNotFoundError:
            raise ConfigError('[archive] backend = "git" needs the program git') from None
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ArchiveError(f"git failed in {self.folder}: {error}") from error
