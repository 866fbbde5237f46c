"""Arguments that several of the package's functions take."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

PathLike: TypeAlias = str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, Any] | Sequence[str]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"an override cannot be a {type(value).__name__}")


def assignments(overrides: Overrides) -> list[str]:
    """Returns the overrides as `--set` takes them. JSON is YAML too."""
    if isinstance(overrides, Mapping):
        return [
            f"{key}={json.dumps(value, default=_plain, ensure_ascii=False)}"
            for key, value in overrides.items()
        ]
    return [overrides] if isinstance(overrides, str) else list(overrides)


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Returns `value`, or raises a ValueError that says what is allowed."""
    if isinstance(value, int | np.integer) and least <= value <= most:
        return int(value)
    raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
