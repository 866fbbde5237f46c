"""Sliders, keys and markers for an episode's commands."""

import contextlib
import functools
import math
from collections.abc import Sequence

import numpy as np
import viser
from numpy.typing import NDArray
from viser.transforms import SO3

from landfall import _core
from landfall.view.figure import Poses
from landfall.view.server import Viewer
from landfall.view.stage import ROOT

_GOAL_COLOUR = (25, 190, 75)
_ANGLES = ("roll, rad", "pitch, rad", "yaw, rad")
_POSITION = ("x, m", "y, m", "z, m")
_LABELS = {
    "velocity": ("vx, m/s", "vy, m/s", "yaw, rad/s"),
    "point": _POSITION,
    "tool_pose": _POSITION,
    "orientation": (),
    "heading": ("heading, rad",),
}
# The keys that raise and lower the first three sliders. viser's camera has W, A, S and D.
_KEYS = (("I", "K"), ("J", "L"), ("U", "O"))
_PRESSES_ACROSS_A_RANGE = 10
_RESOLUTION = 0.01


class Command:
    """One command term. A quaternion, which comes last in its values, is steered as three angles.

    Attributes:
        size: The number of its values.
        sliders: Its sliders, in the order of those values.
        goal_corners: Two opposite corners of the box of its goals, or none.
    """

    def __init__(
        self, viewer: Viewer, name: str, kind: str, ranges: list[tuple[float, float]], size_m: float
    ) -> None:
        """Adds the sliders, which span the `ranges` of the task's own draws, and the marker."""
        self.size, self._kind, self._size_m = len(ranges), kind, size_m
        labels = _LABELS[kind]
        self._is_oriented = self.size > len(labels)
        ends = [
            (min(low, 0), max(high, 0)) if kind == "velocity" else (low, high)
            for low, high in ranges
        ]
        spans = list(zip(labels, ends, strict=False))
        spans += [(angle, (-math.pi, math.pi)) for angle in _ANGLES if self._is_oriented]
        self.sliders = [self._add_slider(viewer, label, *span) for label, span in spans]
        node = f"{ROOT}/goals/{name.encode().hex()}"
        self._marker = viewer.scene.add_frame(
            node, show_axes=self._is_oriented, axes_length=0.3 * size_m, axes_radius=0.012 * size_m
        )
        self._arrow = None
        self.goal_corners = np.transpose(ranges[:3]) if labels == _POSITION else np.zeros((0, 3))
        if labels == _POSITION:
            radius = max(0.05 * size_m, 0.015 * max(high - low for low, high in ranges[:3]))
            viewer.scene.add_icosphere(f"{node}/ball", radius, _GOAL_COLOUR, opacity=0.7)
        elif kind != "orientation":
            self._arrow = viewer.scene.add_line_segments(
                f"{node}/arrow", np.zeros((1, 2, 3)), _GOAL_COLOUR, thickness=0.02 * size_m
            )

    @staticmethod
    def _add_slider(viewer: Viewer, label: str, low: float, high: float) -> viser.GuiSliderHandle:
        low, high = math.floor(20 * low) / 20, math.ceil(20 * high) / 20
        return viewer.gui.add_slider(label, low, max(high, low + _RESOLUTION), _RESOLUTION, low)

    def values(self) -> list[float]:
        """Returns the values that the sliders stand for."""
        values = [float(slider.value) for slider in self.sliders]
        if self._is_oriented:
            values[-3:] = SO3.from_rpy_radians(*values[-3:]).wxyz
        return values

    def show(self, values: NDArray[np.float64]) -> None:
        """Sets the sliders to values that the task has drawn."""
        shown = list(values)
        if self._is_oriented:
            shown[-4:] = SO3(values[-4:]).as_rpy_radians()
        for slider, value in zip(self.sliders, shown, strict=True):
            slider.value = float(np.clip(round(value, 2), slider.min, slider.max))

    def draw(self, values: NDArray[np.float64], poses: Poses) -> None:
        """Marks a goal at its place. Any other command is drawn above the robot's base."""
        base = poses["base_body"]
        above = poses["body_positions"][base] + [0, 0, 0.7 * self._size_m]
        self._marker.position = values[:3] if _LABELS[self._kind] == _POSITION else above
        if self._is_oriented:
            self._marker.wxyz = values[-4:]
        if self._arrow is None:
            return
        is_velocity = self._kind == "velocity"
        yaw = (
            SO3(poses["body_quaternions"][base]).compute_yaw_radians() if is_velocity else values[0]
        )
        self._marker.wxyz = SO3.from_z_radians(yaw).wxyz
        tip = self._size_m * np.array([values[0], values[1], 0] if is_velocity else [1, 0, 0])
        barbs = [0.8 * tip + side * np.cross(tip, [0, 0, 0.2]) for side in (-1, 1)]
        self._arrow.points = np.array([[start, tip] for start in (0 * tip, *barbs)])


class Steering:
    """Lets a person take the commands over from the task."""

    def __init__(
        self,
        viewer: Viewer,
        live: _core.LiveEpisode,
        commands: Sequence[tuple[str, str, list[tuple[float, float]]]],
        size_m: float,
    ) -> None:
        """Adds a folder of controls, if the task has any commands."""
        self._live = live
        # The sliders are set only when the task's draw changes, so that a drag is not undone.
        self._shown: list[float] = []
        with viewer.gui.add_folder("Commands", visible=bool(commands)):
            self._steers = viewer.gui.add_checkbox(
                "Steer", False, hint="Otherwise the task draws them"
            )
            self._commands = []
            for name, kind, ranges in commands:
                with viewer.gui.add_folder(name) if len(commands) > 1 else contextlib.nullcontext():
                    self._commands.append(Command(viewer, name, kind, ranges, size_m))
            sliders = [slider for command in self._commands for slider in command.sliders]
            for slider, (up, down) in zip(sliders, _KEYS, strict=False):
                viewer.add_key(
                    up, f"More {slider.label}", functools.partial(self._nudge, slider, 1)
                )
                viewer.add_key(
                    down, f"Less {slider.label}", functools.partial(self._nudge, slider, -1)
                )
                slider.label += f" ({up} {down})"
            if commands and commands[0][1] == "velocity":
                viewer.add_buttons("Stand", ("M", "Still", self._stand))
        viewer.on_change(self._steers, self._send)
        for slider in sliders:
            viewer.on_change(slider, self._take_over)

    def farthest_goal_m(self, position: NDArray[np.float64]) -> float:
        """Returns how far from a position the task can put a goal, or 0 if it has none."""
        corners = [corner for command in self._commands for corner in command.goal_corners]
        return float(max((np.linalg.norm(corner - position) for corner in corners), default=0))

    def _send(self) -> None:
        steered = self._commands if self._steers.value else []
        self._live.steer([value for command in steered for value in command.values()])

    def _take_over(self) -> None:
        self._steers.value = True
        self._send()

    def _nudge(self, slider: viser.GuiSliderHandle, sign: int) -> None:
        step = (slider.max - slider.min) / _PRESSES_ACROSS_A_RANGE
        slider.value = float(np.clip(round(slider.value + sign * step, 2), slider.min, slider.max))
        self._take_over()

    def _stand(self) -> None:
        self._commands[0].show(np.zeros(3))
        self._take_over()

    def draw(self, values: Sequence[float], poses: Poses) -> None:
        """Shows the commands that the policy reads."""
        remaining = np.array(values)
        for command in self._commands:
            own, remaining = np.split(remaining, [command.size])
            command.draw(own, poses)
            if not self._steers.value and not np.array_equal(values, self._shown):
                command.show(own)
        self._shown = [] if self._steers.value else list(values)
