"""A run's folder as plain data."""

import csv
import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landfall._arguments import PathLike


@dataclasses.dataclass(frozen=True)
class Run:
    """A run, as of when it was loaded.

    Attributes:
        folder: The run's folder.
        summary: The fields of summary.json.
        curves: The columns of metrics.csv, with a value for each update and NaN for an empty cell.
    """

    folder: Path
    summary: dict[str, Any]
    curves: dict[str, NDArray[np.float64]]


def _read_curves(file: Path) -> dict[str, NDArray[np.float64]]:
    # A run that is training, or that crashed, can have a last line that is cut short.
    lines = file.read_text("utf-8-sig").rpartition("\n")[0].split("\n") if file.exists() else []
    reader = csv.reader(lines)
    names = next(reader, [])
    rows = []
    for cells in filter(None, reader):
        try:
            rows.append([float(cell or "nan") for _, cell in zip(names, cells, strict=True)])
        except ValueError:
            raise ValueError(
                f"{file}:{reader.line_num}: the row is not {len(names)} numbers"
            ) from None
    return dict(zip(names, np.reshape(rows, (len(rows), len(names))).T, strict=True))


def load_run(folder: PathLike) -> Run:
    """Reads the summary and the curves of a run, which may still be training."""
    path = Path(folder)
    if not (path / "summary.json").is_file():
        raise ValueError(f"{path} is not a run's folder: it has no summary.json")
    summary = json.loads((path / "summary.json").read_bytes())
    return Run(path, summary, _read_curves(path / "metrics.csv"))
