"""Controls with which a person acts in place of the policy."""

import math
from collections.abc import Sequence

from landfall import _core
from landfall.view.server import Viewer

_RESOLUTION = 0.05


class Takeover:
    """A checkbox, and a slider for each action.

    While a person has taken over, the tool moves only as its sliders say. Any other action stays
    the policy's until its slider is moved, so that taking over does not open a gripper.
    """

    def __init__(self, viewer: Viewer, live: _core.LiveEpisode, actions: Sequence[str]) -> None:
        """Adds a folder of controls."""
        self._live = live
        self._of_tool = [name.startswith("tool.") for name in actions]
        with viewer.gui.add_folder("Corrections", expand_by_default=False):
            self._is_active = viewer.gui.add_checkbox(
                "Take over (T)", False, hint="With --log, these episodes are saved for `refine`"
            )
            self._sliders = [
                viewer.gui.add_slider(name, -1.0, 1.0, _RESOLUTION, 0.0, disabled=True)
                for name in actions
            ]
        self._is_moved = list(self._of_tool)
        viewer.add_key("T", "Take over, or give back", self._toggle)
        viewer.on_change(self._is_active, self._switch)
        for slider in self._sliders:
            viewer.on_change(slider, self._send)

    def _toggle(self) -> None:
        self._is_active.value = not self._is_active.value
        self._switch()

    def _switch(self) -> None:
        self._is_moved = list(self._of_tool)
        for slider in self._sliders:
            slider.value, slider.disabled = 0.0, not self._is_active.value
        self._send()

    def _send(self) -> None:
        action = []
        for index, slider in enumerate(self._sliders):
            self._is_moved[index] |= slider.value != 0
            action.append(slider.value if self._is_moved[index] else math.nan)
        self._live.correct(action if self._is_active.value and any(self._is_moved) else [])
