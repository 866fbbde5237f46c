"""The Go2's model and many states of it, stepped by threaded `mujoco.rollout`."""

import copy
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeAlias

import mujoco
import numpy as np
from harness import Config
from mujoco import rollout

Array: TypeAlias = np.ndarray

# A model per environment does not fit in the cache, and makes physics 8% slower.
MODEL_POOL_SIZE = 32

# Columns of MuJoCo's full physics state: time, a free joint and 12 hinges.
JOINTS = 12
HEIGHT = 3
QUAT = slice(4, 8)
JOINT_POS = slice(8, 20)
QVEL = slice(20, 38)
LIN_VEL = slice(20, 23)  # world frame
ANG_VEL = slice(23, 26)  # body frame
JOINT_VEL = slice(26, 38)
STATE_SIZE = 38

# Columns of the draws, with the value of one that the experiment does not randomize.
NOMINAL_DRAWS = {
    "mass_scale": 1.0,
    "friction": 0.8,
    "latency_ms": 0.0,
    "joint_damping_scale": 1.0,
    "actuator_gain_scale": 1.0,
}
MASS, FRICTION, LATENCY_MS, DAMPING, GAIN = range(len(NOMINAL_DRAWS))


def matches(patterns: Iterable[str], names: list[str]) -> list[int]:
    """Returns the places of the names that fit a pattern."""
    return [i for i, name in enumerate(names) if any(fnmatchcase(name, p) for p in patterns)]


def per_name(value: Config | float | str, names: list[str], default: float = 0.0) -> Array:
    """Expands one number, or numbers by pattern of which later ones override earlier ones."""
    values = np.full(len(names), default)
    for pattern, number in (value if isinstance(value, dict) else {"*": value}).items():
        values[matches([pattern], names)] = float(number)
    return values


def _rotation(quat: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def build_spec(experiment: Config, folder: Path) -> mujoco.MjSpec:
    """Returns the robot on a plane, with a position servo on each hinge and no sensors."""
    robot, physics = experiment["robot"], experiment["physics"]
    spec = mujoco.MjSpec.from_file(str(folder / robot["model"]))
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    spec.option.timestep = float(physics["timestep_ms"]) / 1000
    spec.option.tolerance = float(physics.get("solver_tolerance", spec.option.tolerance))
    for stage in physics["disable"]:
        spec.option.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{stage.upper()}").value
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=0, conaffinity=1
    )
    joints = [joint.name for joint in spec.joints[1:]]
    gains = zip(joints, per_name(robot["kp"], joints), per_name(robot["kd"], joints), strict=True)
    for joint, kp, kd in gains:
        servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=kp, kv=kd)
    model = spec.compile()
    if model.nv != 6 + JOINTS or (model.body_jntnum[1:] != 1).any() or model.jnt_pos.any():
        raise ValueError(
            f"the peer needs a free base and {JOINTS} links with a hinge at the origin"
        )
    return spec


class GeomHeights:
    """Finds how far each geom's lowest point is above the ground, in all environments at once.

    `mujoco.rollout` evaluates sensors at every physics step: contact sensors cost 8% and frame
    sensors 3%. Heights need only each link's height and the vertical in its frame, once a step.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        """Takes every geom but the ground. `names` has their order."""
        geoms = [model.geom(i) for i in np.flatnonzero(model.geom_bodyid)]
        self.names = [geom.name for geom in geoms]
        self._parents = model.body_parentid[2:] - 1
        self._links = [self._link(model, body) for body in range(2, model.nbody)]
        self._geom_links = np.array([geom.bodyid[0] - 1 for geom in geoms])
        self._geom_frames = np.array([np.vstack([_rotation(g.quat).T, g.pos]) for g in geoms])
        extents = np.array([self._extent(geom.type[0], geom.size) for geom in geoms])
        self._ball, self._disc, self._box = extents[:, :1], extents[:, 1:2], extents[:, None, 2:]

    def __call__(self, base_height: Array, base_up: Array, joint_pos: Array) -> Array:
        """Returns (n, geoms) heights. `base_up` is the world's z in the base's frame, (n, 3)."""
        up = np.empty((1 + JOINTS, 3, len(base_height)))
        height = np.empty((1 + JOINTS, len(base_height)))
        up[0], height[0] = base_up.T, base_height
        cos, sin = np.cos(joint_pos.T), np.sin(joint_pos.T)
        for joint, (parent, link) in enumerate(zip(self._parents, self._links, strict=True)):
            parts = link @ up[parent]
            up[joint + 1] = parts[0:3] + cos[joint] * parts[3:6] + sin[joint] * parts[6:9]
            height[joint + 1] = height[parent] + parts[9]
        parts = self._geom_frames @ up[self._geom_links]
        centre = height[self._geom_links] + parts[:, 3]
        disc = self._disc * np.sqrt(parts[:, 0] ** 2 + parts[:, 1] ** 2)
        box = (self._box @ np.abs(parts[:, :3]))[:, 0]
        return np.asarray((centre - self._ball - disc - box).T)

    @staticmethod
    def _link(model: mujoco.MjModel, body: int) -> Array:
        """Stacks the three parts of Rodrigues' formula, parent to link, and the link's offset."""
        axis = model.jnt_axis[model.body_jntadr[body]]
        along = np.outer(axis, axis)
        turn = np.vstack([along, np.eye(3) - along, np.cross(axis, np.eye(3))])
        return np.vstack([turn @ _rotation(model.body_quat[body]).T, model.body_pos[body]])

    @staticmethod
    def _extent(shape: int, size: Array) -> list[float]:
        """A shape as a Minkowski sum: a ball's radius, a disc's radius and a box's half sizes."""
        return {
            mujoco.mjtGeom.mjGEOM_SPHERE: [size[0], 0, 0, 0, 0],
            mujoco.mjtGeom.mjGEOM_CAPSULE: [size[0], 0, 0, 0, size[1]],
            mujoco.mjtGeom.mjGEOM_CYLINDER: [0, size[0], 0, 0, size[1]],
            mujoco.mjtGeom.mjGEOM_BOX: [0, 0, *size],
        }[mujoco.mjtGeom(shape)]


class Physics:
    """The states of all environments, their drawn models and the threads that step them.

    Attributes:
        state: MuJoCo's full physics state, (envs, STATE_SIZE).
        draws: The episode's parameters in the order of NOMINAL_DRAWS, (envs, 5).
        torque: What the servos applied in the last physics step, (envs, JOINTS).
        period_s: How far a step advances.
    """

    def __init__(
        self, model: mujoco.MjModel, experiment: Config, threads: int, rng: np.random.Generator
    ) -> None:
        """Draws the pool of models. Every environment needs a `reset` before the first step."""
        envs = int(float(experiment["rollout"]["envs"]))
        self.period_s = 1 / float(experiment["control"]["rate_hz"])
        self.state = np.zeros((envs, STATE_SIZE))
        self.draws = np.zeros((envs, len(NOMINAL_DRAWS)))
        self.torque = np.zeros((envs, JOINTS))
        self._nominal = model
        self._rng = rng
        self._substeps = round(self.period_s / model.opt.timestep)
        self._ranges = self._first_stage_ranges(experiment)
        if self._ranges[LATENCY_MS, 1] > 1000 * self.period_s:
            raise ValueError("the peer needs a latency of at most one control period")

        self._data = [mujoco.MjData(model) for _ in range(threads)]
        self._threads = rollout.Rollout(nthread=threads if threads > 1 else 0)
        self._pool_draws = rng.uniform(
            self._ranges[:, 0], self._ranges[:, 1], (MODEL_POOL_SIZE, len(NOMINAL_DRAWS))
        )
        self._pool = [self._variant(draws) for draws in self._pool_draws]
        self._pool_index = np.zeros(envs, dtype=np.intp)
        self._target = np.zeros((envs, JOINTS))
        self._warmstart = np.zeros((envs, model.nv))
        self._trajectory = np.zeros((envs, self._substeps, STATE_SIZE))

    def reset(self, envs: Array, state: Array, target: Array) -> None:
        """Starts the environments with these indices from `state`, with new draws."""
        self.state[envs] = state
        self._target[envs] = target
        self._warmstart[envs] = 0
        self._pool_index[envs] = self._rng.integers(MODEL_POOL_SIZE, size=len(envs))
        self.draws[envs] = self._pool_draws[self._pool_index[envs]]
        least_ms, most_ms = self._ranges[LATENCY_MS]
        self.draws[envs, LATENCY_MS] = self._rng.uniform(least_ms, most_ms, len(envs))

    def step(self, target: Array) -> None:
        """Advances one control period towards the joint targets, (envs, JOINTS)."""
        model = self._nominal
        delay = self.draws[:, LATENCY_MS, None] / (1000 * model.opt.timestep)
        arrived = np.clip(np.arange(1, self._substeps + 1) - delay, 0, 1)
        control = self._target[:, None] + arrived[:, :, None] * (target - self._target)[:, None]
        self._target = target

        # Environments that share a model run one after another, while it is in the cache.
        order = np.argsort(self._pool_index)
        self._threads.rollout(
            [self._pool[i] for i in self._pool_index[order].tolist()],
            self._data,
            self.state[order],
            control[order],
            skip_checks=True,
            nstep=self._substeps,
            initial_warmstart=self._warmstart[order],
            state=self._trajectory,
            chunk_size=max(1, len(order) // (4 * len(self._data))),
        )
        rows = np.argsort(order)
        before = self._trajectory[rows, -2] if self._substeps > 1 else self.state
        self.state = self._trajectory[rows, -1]

        # The rollout returns neither accelerations nor forces; both follow from its last states.
        self._warmstart = (self.state[:, QVEL] - before[:, QVEL]) / model.opt.timestep
        kp, kd = model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 2]
        servo = kp * (control[:, -1] - before[:, JOINT_POS]) - kd * before[:, JOINT_VEL]
        self.torque = np.clip(self.draws[:, GAIN, None] * servo, *model.jnt_actfrcrange[1:].T)

    @staticmethod
    def _first_stage_ranges(experiment: Config) -> Array:
        stage = experiment["curriculum"]["stages"][0].get("ranges", {})
        ranges = {kind: [value, value] for kind, value in NOMINAL_DRAWS.items()}
        for name, term in experiment["randomizers"].items():
            if term["type"] not in ranges:
                raise ValueError(f"the peer has no randomizer of type {term['type']}")
            ranges[term["type"]] = [float(end) for end in stage.get(name, term["range"])]
        return np.array(list(ranges.values()))

    def _variant(self, draws: Array) -> mujoco.MjModel:
        model = copy.copy(self._nominal)
        model.body_mass *= draws[MASS]
        model.body_inertia *= draws[MASS]
        model.geom_friction[:, 0] = draws[FRICTION]
        model.dof_damping *= draws[DAMPING]
        model.actuator_gainprm *= draws[GAIN]
        model.actuator_biasprm *= draws[GAIN]
        mujoco.mj_setConst(model, self._data[0])
        return model
