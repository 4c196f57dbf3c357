"""Reads `webarc.toml`, with one clear message when it is wrong."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webarc_dagster.config.settings import Config
from webarc_dagster.config.values import CONFIG_FILE
from webarc_dagster.errors import ConfigError


def load_config(root: Path) -> Config:
    """Read the project's configuration; the defaults if it has none."""
    try:
        text = (root / CONFIG_FILE).read_text(encoding="utf-8-sig")
        raw = tomllib.loads(text + "\n")
    except FileNotFoundError:
        raw = {}
    except tomllib.TOMLDecodeError as error:
        hint = "; use straight quotes and plain spaces" if set(text) & set("“”‘’\u00a0") else ""
        raise ConfigError(f"{CONFIG_FILE}: {error}{hint}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"{CONFIG_FILE}: {error}") from error
    try:
        return Config.model_validate(raw, context={"root": root})
    except ValidationError as error:
        raise ConfigError(describe_validation_error(error.errors()[0], raw)) from None


def describe_validation_error(error: Mapping[str, Any], raw: Any, within: str = "") -> str:
    """Names the setting as the file does: an item of a list by its `name`, or its number from 1."""
    key_path = [within] if within else []
    for part in error["loc"]:
        if isinstance(raw, dict) and part in raw:
            raw = raw[part]
        elif isinstance(raw, list) and isinstance(part, int):
            raw = raw[part]
            part = (isinstance(raw, dict) and raw.get("name")) or part + 1
        elif error["type"] != "missing":
            continue  # A member of a union, or a value that was wrapped in a list.
        key_path.append(str(part))
    cause = error["msg"].removeprefix("Value error, ")
    return ": ".join(part for part in (CONFIG_FILE, ".".join(key_path), cause) if part)
