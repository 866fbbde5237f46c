"""The 3D part of a page: the robot, what is drawn over it, and the camera that follows it."""

import numpy as np
from numpy.typing import NDArray

from landfall.view.figure import Figure, Model, Poses, robot_sphere
from landfall.view.server import Viewer

ROOT = "/world"
# viser sorts controls by this, and numbers them as they are added.
_LAST = 1e9
# The direction from the robot to the camera at first.
_SIDE = np.array([0.42, -0.83, 0.5])
# The direction for a wide view, which looks over obstacles.
_ABOVE = np.array([-0.3, -0.5, 0.8])


class Stage:
    """Draws a model, with a checkbox for each overlay.

    Attributes:
        centre: The middle of the robot in its first pose.
        size_m: The radius of the robot, to which markers are scaled.
    """

    def __init__(self, viewer: Viewer, model: Model, poses: Poses) -> None:
        """Adds the model in its first pose, and the checkboxes."""
        scene = viewer.scene
        self._root = scene.add_frame(ROOT, show_axes=False)
        self._figure = Figure(scene, f"{ROOT}/model", model)
        self._viewer = viewer
        self.centre, self.size_m = robot_sphere(model, poses)
        self._home = poses["body_positions"][poses["base_body"]]
        self.take_in(self.size_m)
        with viewer.gui.add_folder("Show", expand_by_default=False, order=_LAST):
            self._follows = viewer.gui.add_checkbox(
                "Follow the robot", True, visible=poses["floats"]
            )
            self._collision_shapes = viewer.gui.add_checkbox("Collision shapes", False)
            self._shows_contacts = viewer.gui.add_checkbox("Contacts", False)
            self._shows_frames = viewer.gui.add_checkbox("Frames", False)
            self._shows_rays = viewer.gui.add_checkbox("Rays", True, visible=len(poses["rays"]) > 0)
        viewer.on_change(self._collision_shapes, self.rebuild)
        none = np.zeros((0, 2, 3))
        self._contacts = scene.add_line_segments(
            f"{ROOT}/contacts", none, (220, 30, 30), thickness=0.025 * self.size_m
        )
        self._rays = scene.add_line_segments(
            f"{ROOT}/rays", none, (235, 110, 110), thickness=1, thickness_units="screen"
        )
        self._frames = scene.add_batched_axes(
            f"{ROOT}/frames",
            *self._frames_of(poses),
            axes_length=0.2 * self.size_m,
            axes_radius=0.006 * self.size_m,
            visible=False,
        )
        self.rebuild()

    @staticmethod
    def _frames_of(poses: Poses) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return (
            np.vstack([poses["body_quaternions"], poses["site_quaternions"]]),
            np.vstack([poses["body_positions"], poses["site_positions"]]),
        )

    def take_in(self, radius_m: float) -> None:
        """Makes a browser's camera start where it sees this far around the robot."""
        wide = radius_m > 4 * self.size_m
        offset = 0.7 * radius_m * _ABOVE if wide else 2.2 * max(radius_m, self.size_m) * _SIDE
        self._viewer.aim(self.centre + offset, self.centre)

    def rebuild(self) -> None:
        """Draws the shapes again where they have changed."""
        self._figure.rebuild(self._collision_shapes.value)

    def draw(self, poses: Poses) -> None:
        """Moves the model and the overlays."""
        self._figure.pose(poses)
        if poses["floats"] and self._follows.value:
            # Moving the world keeps the robot in view, and leaves the camera to the user.
            shift = self._home - poses["body_positions"][poses["base_body"]]
            sway_m = self.size_m / 2
            height = np.clip(self._root.position[2], shift[2] - sway_m, shift[2] + sway_m)
            self._root.position = (shift[0], shift[1], height)
        self._contacts.visible = self._shows_contacts.value
        self._rays.visible = self._shows_rays.value and len(poses["rays"]) > 0
        self._frames.visible = self._shows_frames.value
        if self._contacts.visible:
            points, normals = np.hsplit(poses["contacts"], 2)
            reach = 0.15 * self.size_m * normals
            self._contacts.points = np.stack([points - reach, points + reach], axis=1)
        if self._rays.visible:
            self._rays.points = poses["rays"].reshape(-1, 2, 3)
        if self._frames.visible:
            self._frames.batched_wxyzs, self._frames.batched_positions = self._frames_of(poses)
