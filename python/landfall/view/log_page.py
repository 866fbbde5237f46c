"""The page for a robot's log."""

from landfall import _core
from landfall.view import readouts
from landfall.view.clock import Clock
from landfall.view.figure import Figure
from landfall.view.server import Viewer
from landfall.view.stage import ROOT, Stage

_GHOST_COLOUR = (242, 115, 26)


class LogPage:
    """Plays a log in a loop, as a ghost beside its simulated replay."""

    def __init__(self, viewer: Viewer, replay: _core.LogReplay, name: str) -> None:
        """Adds the two figures and the controls."""
        self._replay, self._name = replay, name
        self._status = viewer.gui.add_html("")
        self._clock = Clock(viewer, replay.frame_s())
        self._frame = viewer.gui.add_slider("Frame", 0, max(1, replay.frames() - 1), 1, 0)
        self._beside = viewer.gui.add_checkbox("Side by side", True, hint="Otherwise they overlap")
        _, _, simulated = replay.frame(0)
        self._stage = Stage(viewer, replay, simulated)
        self._ghost = Figure(viewer.scene, f"{ROOT}/ghost", replay, _GHOST_COLOUR)
        self._ghost.rebuild()
        self.advance(0)

    def advance(self, elapsed_s: float) -> None:
        """Moves on by the frames that are due, and draws."""
        if steps := self._clock.steps_in(elapsed_s):
            self._frame.value = (self._frame.value + steps) % self._replay.frames()
        time_s, logged, simulated = self._replay.frame(self._frame.value)
        self._stage.draw(simulated)
        self._ghost.pose(logged)
        self._ghost.root.position = (0, 1.5 * self._stage.size_m if self._beside.value else 0, 0)
        rows = {
            "log": self._name,
            "time": f"{time_s:.1f} s",
            "orange": "the robot, as it was logged",
            "solid": "a simulation that follows the logged targets",
        }
        self._status.content = readouts.table(rows, "status")
