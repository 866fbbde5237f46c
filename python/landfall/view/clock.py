"""Pausing, stepping and slowing a page's time."""

from landfall.view.server import Viewer

_SPEEDS = {"2": 2.0, "1": 1.0, "1/2": 0.5, "1/4": 0.25, "1/10": 0.1}


class Clock:
    """Turns the time that passes into whole steps."""

    def __init__(self, viewer: Viewer, step_s: float) -> None:
        """Adds the controls."""
        self._step_s = step_s
        self._due = 0.0
        self._is_paused = False
        viewer.add_buttons(
            "Time", ("space", "Pause", self._toggle), ("N", "One step", self._step_once)
        )
        self._speed = viewer.gui.add_dropdown("Speed", list(_SPEEDS), initial_value="1")

    def _toggle(self) -> None:
        self._is_paused = not self._is_paused

    def _step_once(self) -> None:
        self._is_paused = True
        self._due += 1

    def steps_in(self, elapsed_s: float) -> int:
        """Returns how many steps to take now."""
        if not self._is_paused:
            self._due += elapsed_s * _SPEEDS[self._speed.value] / self._step_s
        steps, self._due = divmod(self._due, 1)
        return int(steps)
