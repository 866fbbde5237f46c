"""Draws a model's shapes, and moves them with its bodies."""

from typing import Any, Protocol, TypeAlias

import numpy as np
import trimesh
import viser
from numpy.typing import NDArray

Poses: TypeAlias = dict[str, Any]
Shape: TypeAlias = dict[str, Any]
Colour: TypeAlias = tuple[int, int, int]

_COLLISION_COLOUR = (40, 170, 90)


class Model(Protocol):
    """A live episode or a log's replay."""

    def shapes(self) -> list[Shape]:
        """Describes each geom."""

    def surface(
        self, geom: int, as_collided: bool, /
    ) -> tuple[NDArray[np.floating], NDArray[np.int32]]:
        """Returns the vertices and the faces of a mesh or a height field, or of a mesh's hull."""


def _mesh_of(model: Model, geom: int, shape: Shape, colliding: bool) -> trimesh.Trimesh:
    size, create = np.array(shape["size"]), trimesh.creation
    match shape["kind"]:
        case "box":
            return create.box(2 * size)
        case "cylinder":
            return create.cylinder(size[0], 2 * size[1])
        case "capsule":
            capsule = create.capsule(2 * size[1], size[0], count=[16, 16])
            return capsule.apply_translation(-capsule.bounds.mean(axis=0))
        case "sphere":
            return create.icosphere(2, size[0])
        case "ellipsoid":
            return create.icosphere(2).apply_scale(size)
    return trimesh.Trimesh(*model.surface(geom, colliding), process=False)


class Figure:
    """One copy of a model in the scene."""

    def __init__(
        self, scene: viser.SceneApi, name: str, model: Model, ghost: Colour | None = None
    ) -> None:
        """Adds it under `name`. A `ghost` is the robot alone, translucent and in that colour."""
        self._scene, self._name, self._model, self._ghost = scene, name, model, ghost
        self.root = scene.add_frame(name, show_axes=False)
        self._bodies: dict[int, viser.FrameHandle] = {}
        # By geom and whether it is drawn as a collision shape: what was drawn, and its node.
        self._drawn: dict[tuple[int, bool], tuple[Shape, viser.SceneNodeHandle]] = {}
        self._flexes: list[viser.MeshHandle] = []

    def rebuild(self, collision_shapes: bool = False) -> None:
        """Draws the shapes that are new, or that an episode's draws have changed."""
        wanted = {}
        for geom, shape in enumerate(self._model.shapes()):
            is_ground = shape["kind"] in {"plane", "height_field"}
            if self._ghost and not shape["of_robot"]:
                continue
            if collision_shapes and not is_ground:
                if shape["collides"]:
                    wanted[geom, True] = shape
            elif shape["visible"]:
                wanted[geom, False] = shape
        for key, (shape, node) in list(self._drawn.items()):
            if wanted.get(key) != shape:
                node.remove()
                del self._drawn[key]
        for key, shape in wanted.items():
            if key not in self._drawn:
                self._drawn[key] = shape, self._add(*key, shape)

    def _add(self, geom: int, colliding: bool, shape: Shape) -> viser.SceneNodeHandle:
        body = shape["body"]
        if body not in self._bodies:
            self._bodies[body] = self._scene.add_frame(f"{self._name}/{body}", show_axes=False)
        name = f"{self._name}/{body}/{geom}"
        place = {"position": shape["position"], "wxyz": shape["quaternion"]}
        if shape["kind"] == "plane":
            return self._scene.add_grid(
                name,
                infinite_grid=True,
                cell_size=0.25,
                fade_distance=30,
                shadow_opacity=0.25,
                **place,
            )
        mesh = _mesh_of(self._model, geom, shape, colliding)
        *colour, opacity = np.clip(shape["rgba"], 0, 1)
        if self._ghost or colliding:
            colour, opacity = np.divide(self._ghost or _COLLISION_COLOUR, 255), 0.55
        return self._scene.add_mesh_simple(
            name,
            mesh.vertices.astype(np.float32),
            mesh.faces,
            color=tuple(round(255 * part) for part in colour),
            opacity=float(opacity) if opacity < 1 else None,
            flat_shading=shape["kind"] not in {"sphere", "ellipsoid", "capsule"},
            side="double",
            **place,
        )

    def pose(self, poses: Poses) -> None:
        """Moves the bodies, and bends the soft ones."""
        for body, frame in self._bodies.items():
            frame.position = poses["body_positions"][body]
            frame.wxyz = poses["body_quaternions"][body]
        for index, (corners, rgba) in enumerate([] if self._ghost else poses["flexes"]):
            vertices = corners.astype(np.float32)
            if index == len(self._flexes):
                faces = np.arange(len(vertices)).reshape(-1, 3)
                colour = tuple(round(255 * part) for part in rgba[:3])
                name = f"{self._name}/flex{index}"
                self._flexes.append(
                    self._scene.add_mesh_simple(name, vertices, faces, color=colour, side="double")
                )
            self._flexes[index].vertices = vertices


def robot_sphere(model: Model, poses: Poses) -> tuple[NDArray[np.float64], float]:
    """Returns the centre and the radius of a sphere that holds about all of the robot."""
    own = [shape for shape in model.shapes() if shape["of_robot"]]
    bodies = [shape["body"] for shape in own] or [poses["base_body"]]
    points = poses["body_positions"][bodies]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    largest = max((shape["radius"] for shape in own), default=0.1)
    return centre, float(np.linalg.norm(points - centre, axis=1).max() + largest)
