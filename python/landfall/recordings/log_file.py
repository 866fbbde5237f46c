"""Writes episodes as a CSV log."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from landfall.recordings.episode import NS_PER_S, Episode

# docs/formats.md describes the checksum, under Outputs.
_TITLE = b"# converted from a recording landfall-convert-sha256:"
_BLANK_CHECKSUM = b"0" * 64
_ROWS_AT_ONCE = 1024


@dataclass
class Written:
    """What a log holds."""

    columns: list[str] = field(default_factory=list)
    episodes: int = 0
    rows: int = 0


def _columns(episode: Episode) -> list[str]:
    # The signal comes first, so no name from a recording can start a spreadsheet's formula.
    columns = [
        re.sub(r"[\x00-\x1f]", " ", f"{signal}.{label}").strip()
        for signal, series in episode.signals.items()
        for label in series.labels
    ]
    seen = set()
    for column in columns:
        if column.lower() in seen:
            raise ValueError(
                f"two columns would be {column!r}; the joints' names must differ in more than "
                "their case, so change one with --rename"
            )
        seen.add(column.lower())
    return ["time_s", *([] if episode.number is None else ["episode"]), *columns]


def _heading(column: str) -> str:
    # Readers guess the separator, so each one that they know is quoted.
    return '"' + column.replace('"', '""') + '"' if re.search('[,;|"]', column) else column


def _rows(episode: Episode) -> Iterator[str]:
    signals = episode.signals.values()
    times_ns = np.unique(np.concatenate([series.times_ns for series in signals]))
    number = [] if episode.number is None else [str(episode.number)]
    for first in range(0, len(times_ns), _ROWS_AT_ONCE):
        part = times_ns[first : first + _ROWS_AT_ONCE]
        table = np.hstack([series.exactly_at(part) for series in signals])
        for time_ns, row in zip((part - times_ns[0]).tolist(), table.tolist(), strict=True):
            cells = [f"{value:.9g}" if math.isfinite(value) else "" for value in row]
            yield ",".join([repr(time_ns / NS_PER_S), *number, *cells]) + "\n"


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(len(_TITLE + _BLANK_CHECKSUM))
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(_TITLE + _BLANK_CHECKSUM))
    return digest.hexdigest().encode()


def is_unchanged_log(path: Path) -> bool:
    """Returns whether `write_log` wrote this file, and nobody has changed it since."""
    with path.open("rb") as file:
        return file.read(len(_TITLE)) == _TITLE and file.read(64) == _checksum(path)


def write_log(path: Path, episodes: Iterable[Episode], written: Written) -> None:
    """Writes a row for each time at which any signal has a sample, and adds to `written`."""
    with path.open("xb") as file:
        file.write(_TITLE + _BLANK_CHECKSUM + b"\n")
        for index, episode in enumerate(episodes):
            if index == 0:
                written.columns = _columns(episode)
                file.write((",".join(map(_heading, written.columns)) + "\n").encode())
            written.episodes += 1
            for row in _rows(episode):
                file.write(row.encode())
                written.rows += 1
        file.seek(len(_TITLE))
        file.flush()
        file.write(_checksum(path))
        file.flush()
        os.fsync(file.fileno())
