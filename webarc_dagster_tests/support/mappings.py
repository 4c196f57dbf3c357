"""Small projects on disk, and short views of what is read from them."""

import os
import subprocess
from pathlib import Path

from webarc_dagster.config import MappingSettings
from webarc_dagster.mapping.mapping_file import parse_mapping

SETTINGS = MappingSettings()
A, B, C = (f"https://example.org/{name}" for name in "abc")


def write(root: Path, name: str, content: str | bytes) -> None:
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def entry(number: int, *urls: str, label: str = "Label") -> str:
    return f"### web:{number:03} — {label}\n" + "".join(f"- {url}\n" for url in urls) + "\n"


def urls_of(text: str) -> dict[str, list[str]]:
    return {it.tag: [link.url for link in it.urls] for it in parse_mapping(text, "m.md").entries}


def problems_of(text: str) -> list[tuple[int, str]]:
    return [(it.line, it.code) for it in parse_mapping(text, "m.md").problems]


def git(root: Path, *arguments: str, at: str = "2020-01-01") -> None:
    """Run Git with none of this machine's settings."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    timestamp = at if "T" in at else f"{at}T12:00:00"
    for role in ("AUTHOR", "COMMITTER"):
        identity = {"NAME": "A", "EMAIL": "a@example.org", "DATE": f"{timestamp}Z"}
        environment |= {f"GIT_{role}_{name}": value for name, value in identity.items()}
    subprocess.run(["git", *arguments], cwd=root, env=environment, check=True, capture_output=True)


def commit(root: Path, at: str = "2020-01-01") -> None:
    if not (root / ".git").exists():
        git(root, "init", "--initial-branch=main", "--template=")
    git(root, "add", "--all")
    git(root, "commit", "--message=Edit", at=at)
