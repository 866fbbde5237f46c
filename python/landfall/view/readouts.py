"""The text and the pictures beside the scene."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_STYLE = "padding: 0 0.75em 0.6em; font-size: 0.85em; font-variant-numeric: tabular-nums"
_IMAGE_WIDTH = 256


def table(rows: Mapping[str, str], name: str) -> str:
    """Returns HTML for rows of a label and a text. `name` is the table's id."""
    cells = "".join(
        f'<tr><td style="opacity: 0.65; padding-right: 1em">{html.escape(label)}</td>'
        f"<td>{html.escape(text)}</td></tr>"
        for label, text in rows.items()
    )
    return f'<div style="{_STYLE}"><table id="{name}">{cells}</table></div>'


def status_table(name: str, status: Mapping[str, Any], period_s: float, floats: bool) -> str:
    """Describes the policy and the episode."""
    weights = status["weights_sha256"][:8]
    trained = f", after {status['samples']:,} samples" if status["samples"] else ""
    rows = {
        "experiment": name,
        "policy": weights + trained if weights else "none yet",
        "episode": f"{status['episode']}, at {status['steps'] * period_s:.2f} s",
    }
    if floats:
        rows["velocity"] = "{:+.2f} forward, {:+.2f} left, {:+.2f} turn".format(*status["velocity"])
    return table(rows | {"before": status["last_ending"] or "-"}, "status")


def reward_bars(names: Sequence[str], per_second: NDArray[np.float64]) -> str:
    """Returns HTML with a bar for each reward term."""
    longest = max(np.abs(per_second).max(initial=0), 1e-9)
    rows = "".join(
        f"<tr><td>{html.escape(name)}</td>"
        f'<td style="text-align: right; width: 5em">{value:.3f}</td><td style="width: 40%">'
        f'<div style="height: 0.7em; width: {100 * abs(value) / longest:.0f}%; '
        f'background: {"#14803c" if value > 0 else "#c21f3a"}"></div></td></tr>'
        for name, value in zip(names, per_second, strict=True)
    )
    return f'<div style="{_STYLE}"><table id="rewards" style="width: 100%">{rows}</table></div>'


def picture(values: NDArray[np.float32], channels: int) -> NDArray[np.uint8]:
    """Enlarges a camera's image. In a depth image, near is bright and a missing return is red."""
    pixels = values.reshape(len(values), -1, channels)
    if channels == 1:
        grey = 1.2 - pixels / max(pixels.max(), 1e-9)
        pixels = np.where(pixels == 0, [0.63, 0, 0], grey).astype(np.float32)
    zoom = max(1, _IMAGE_WIDTH // max(pixels.shape[:2]))
    return (255 * pixels.clip(0, 1)).astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
