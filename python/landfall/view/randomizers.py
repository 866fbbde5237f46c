"""Sliders that fix an episode's randomizers."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from landfall import _core
from landfall.view.server import Viewer

_STEPS = 100


def _span(low: float, high: float, least: float, most: float) -> tuple[float, float, float]:
    """Returns a slider's ends and step. It reaches a width beyond the range, within the limits."""
    width = high - low or abs(low) / 2 or 1
    step = 10.0 ** math.floor(math.log10(3 * width / _STEPS))
    start = math.ceil(max(least, low - width) / step) * step
    return round(start, 12), round(math.floor(min(most, high + width) / step) * step, 12), step


class Randomizers:
    """Shows each episode's draws. Moving a slider fixes that draw, and starts the episode again."""

    def __init__(
        self,
        viewer: Viewer,
        live: _core.LiveEpisode,
        ranges: Sequence[tuple[str, float, float, float, float]],
        restarted: Callable[[], None],
    ) -> None:
        """Adds a folder of sliders. `restarted` is called after each change."""
        self._live, self._restarted = live, restarted
        self._names = [name for name, *_ in ranges]
        self._fixed: dict[int, float] = {}
        self._sliders = []
        with viewer.gui.add_folder("Randomizers", expand_by_default=False, visible=bool(ranges)):
            for index, (name, low, high, least, most) in enumerate(ranges):
                start, end, step = _span(low, high, least, most)
                hint = f"Its range in training is {low:g} to {high:g}"
                slider = viewer.gui.add_slider(name, start, end, step, start, hint=hint)
                viewer.on_change(slider, functools.partial(self._fix, index))
                self._sliders.append(slider)
            viewer.add_buttons("Fixed draws", ("F", "Free all", self._free))

    def _fix(self, index: int) -> None:
        value = float(self._sliders[index].value)
        # A drag queues many changes, which all find its last value.
        if self._fixed.get(index) == value:
            return
        self._live.pin(index, value)
        self._fixed[index] = value
        self._sliders[index].label = f"{self._names[index]} (fixed)"
        self._restarted()

    def _free(self) -> None:
        while self._fixed:
            index, _ = self._fixed.popitem()
            self._live.pin(index, None)
            self._sliders[index].label = self._names[index]
        self._restarted()

    def show(self, draws: Sequence[float]) -> None:
        """Sets the sliders that are not fixed to an episode's draws."""
        for index, (slider, draw) in enumerate(zip(self._sliders, draws, strict=True)):
            if index not in self._fixed:
                nearest = round(round(draw / slider.step) * slider.step, 12)
                slider.value = float(np.clip(nearest, slider.min, slider.max))
