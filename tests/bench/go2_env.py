"""The go2_walk task in NumPy over threaded `mujoco.rollout`, as an rsl_rl environment.

This is the peer of `make bench`, so it is written for speed: a control step is one call into
MuJoCo's thread pool and array operations over all environments. It differs from Landfall thus:

- There is no curriculum, and no success or measure terms. Draws come from stage 0.
- An episode takes its mass, friction, damping and gain from a pool of models drawn at the start.
- Latency is resolved to physics steps: the step in which a target arrives gets the time-weighted
  mean of the old and the new one. It may not exceed a control period.
- Contact is read from the geometry at the end of a control step, and its force is not penalised.
- The orientation's noise is added to the components of the gravity vector.
"""

import copy
from collections import deque
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias

import mujoco
import numpy as np
import torch
from mujoco import rollout
from rsl_rl.env import VecEnv
from tensordict import TensorDict

Array: TypeAlias = np.ndarray
# Part of a resolved experiment. PyYAML reads 1e-04 as text, so numbers go through float().
Config: TypeAlias = dict[str, Any]
# Gives one row for each environment.
Term: TypeAlias = Callable[[], Array]

# A model per environment does not fit in the cache, and makes physics 8% slower.
MODEL_POOL_SIZE = 32
START_CLEARANCE_M = 0.005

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


def _matches(patterns: Iterable[str], names: list[str]) -> list[int]:
    return [i for i, name in enumerate(names) if any(fnmatchcase(name, p) for p in patterns)]


def _per_name(value: Config | float | str, names: list[str], default: float = 0.0) -> Array:
    """Expands one number, or numbers by pattern of which later ones override earlier ones."""
    values = np.full(len(names), default)
    for pattern, number in (value if isinstance(value, dict) else {"*": value}).items():
        values[_matches([pattern], names)] = float(number)
    return values


def _by_type(terms: Config) -> dict[str, Config]:
    return {term["type"]: term for term in terms.values()}


def _squared_norm(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _rotation(quat: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def _world_to_body(quat: Array) -> Array:
    """Maps (n, 4) body-to-world quaternions to (n, 3, 3) world-to-body rotations."""
    w, x, y, z = quat.T
    half = np.array(
        [
            [0.5 - y * y - z * z, x * y + w * z, x * z - w * y],
            [x * y - w * z, 0.5 - x * x - z * z, y * z + w * x],
            [x * z + w * y, y * z - w * x, 0.5 - x * x - y * y],
        ]
    )
    return 2 * half.transpose(2, 0, 1)


def build_model(experiment: Config, folder: Path) -> mujoco.MjModel:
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
    gains = zip(joints, _per_name(robot["kp"], joints), _per_name(robot["kd"], joints), strict=True)
    for joint, kp, kd in gains:
        servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=kp, kv=kd)
    model = spec.compile()
    if model.nv != 6 + JOINTS or (model.body_jntnum[1:] != 1).any() or model.jnt_pos.any():
        raise ValueError(
            f"the peer needs a free base and {JOINTS} links with a hinge at the origin"
        )
    return model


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


class Go2Env(VecEnv):
    """The walking task. Its observation groups are `actor` and the critic's extra `privileged`.

    Attributes:
        returns: The returns of the last 100 episodes.
    """

    def __init__(self, experiment: Config, folder: Path, threads: int) -> None:
        """Builds the task of a resolved experiment, whose paths are relative to `folder`.

        Raises:
            ValueError: The experiment has a robot or a term that the peer does not implement.
        """
        robot, control = experiment["robot"], experiment["control"]
        model = build_model(experiment, folder)
        self._rng = np.random.default_rng(int(float(experiment["seed"])))
        self._physics = Physics(model, experiment, threads, self._rng)
        self._period_s = self._physics.period_s

        self.cfg = experiment
        self.device = "cpu"
        self.num_envs = envs = len(self._physics.state)
        self.num_actions = JOINTS
        self.max_episode_length = round(float(experiment["episode"]["length_s"]) / self._period_s)
        self.returns: deque[float] = deque(maxlen=100)

        self._geom_heights = GeomHeights(model)
        self._feet = _matches(robot["feet"], self._geom_heights.names)
        self._joints = [model.joint(i).name for i in range(1, model.njnt)]
        self._joint_range = model.jnt_range[1:].T.copy()
        self._default_pose = _per_name(robot["default_pose"], self._joints)
        self._action_scale = _per_name(control["action_scale"], self._joints)
        self._action_clip = float(control["action_clip"])
        self._divergence_speed = float(experiment["physics"]["divergence_speed"])
        self._reward_floor = float(experiment.get("reward_floor", "-inf"))
        events = _by_type(experiment["events"])
        self._start_offset_rad = float(events["reset_joints"]["offset_rad"])
        self._start_yaw_rad = float(events["reset_base"]["yaw_rad"])
        command = _by_type(experiment["commands"])["velocity"]
        ranges = [command["vx_m_s"], command["vy_m_s"], command["yaw_rate_rad_s"]]
        self._command_range = np.array(ranges, dtype=float).T
        self._command_steps = round(float(command["interval_s"]) / self._period_s)

        self._steps = np.zeros(envs, dtype=np.int64)
        self.episode_length_buf = torch.from_numpy(self._steps)
        self._last_step = np.zeros(envs, dtype=np.int64)
        self._return = np.zeros(envs)
        self._command = np.zeros((envs, 3))
        self._action = np.zeros((envs, JOINTS))
        self._previous_action = np.zeros((envs, JOINTS))
        self._air_time_s = np.zeros((envs, len(self._feet)))
        self._gravity = np.zeros((envs, 3))
        self._lin_vel = np.zeros((envs, 3))
        self._heights = np.zeros((envs, len(self._geom_heights.names)))

        rewards = [t for t in experiment["rewards"].values() if t["type"] != "peak_force_weights"]
        actor = experiment["observations"]["actor"].values()
        self._weights = np.array([float(term["weight"]) for term in rewards])
        self._rewards = [self._reward(term) for term in rewards]
        self._terminations = [self._termination(t) for t in experiment["terminations"].values()]
        self._actor = [self._observation(term) for term in actor]
        self._critic = [self._observation(t) for t in experiment["observations"]["critic"].values()]
        self._noise = np.repeat(
            [self._noise_level(term, _by_type(experiment["sensors"])) for term in actor],
            [read().shape[1] for read in self._actor],
        ).astype(np.float32)

        self._reset(np.arange(envs))
        self._draw_commands()
        # The first episodes are cut short, so that time-outs do not arrive in one bunch.
        self._last_step = self._rng.integers(self.max_episode_length, size=envs) + 1

    def get_observations(self) -> TensorDict:
        """Returns new tensors, since rsl_rl holds on to them during the next step."""
        actor = np.concatenate([read() for read in self._actor], axis=1, dtype=np.float32)
        actor += self._noise * (2 * self._rng.random(actor.shape, dtype=np.float32) - 1)
        privileged = np.concatenate([read() for read in self._critic], axis=1, dtype=np.float32)
        groups = {"actor": torch.from_numpy(actor), "privileged": torch.from_numpy(privileged)}
        return TensorDict(groups, batch_size=[self.num_envs])

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
        """Advances one control step, and restarts the episodes that it ends."""
        self._previous_action = self._action
        self._action = np.clip(actions.numpy(), -self._action_clip, self._action_clip, dtype=float)
        target = self._default_pose + self._action_scale * self._action
        self._physics.step(np.clip(target, *self._joint_range))
        self._steps += 1
        self._sense()

        rate = self._weights @ np.array([value() for value in self._rewards])
        reward = np.maximum(rate, self._reward_floor) * self._period_s
        failed = ~(np.abs(self._physics.state[:, QVEL]) < self._divergence_speed).all(axis=1)
        reward[failed] = 0
        for ended in self._terminations:
            failed |= ended()
        timed_out = (self._steps >= self._last_step) & ~failed
        done = failed | timed_out

        self._return += reward
        if done.any():
            self.returns.extend(self._return[done].tolist())
            self._reset(np.flatnonzero(done))
        self._draw_commands()
        return (
            self.get_observations(),
            torch.from_numpy(reward.astype(np.float32)),
            torch.from_numpy(done),
            {"time_outs": torch.from_numpy(timed_out)},
        )

    def _sense(self) -> None:
        state = self._physics.state
        to_body = _world_to_body(state[:, QUAT])
        self._gravity = -to_body[:, :, 2]
        self._lin_vel = np.einsum("nij,nj->ni", to_body, state[:, LIN_VEL])
        self._heights = self._geom_heights(state[:, HEIGHT], to_body[:, :, 2], state[:, JOINT_POS])
        self._air_time_s = (self._air_time_s + self._period_s) * (self._heights[:, self._feet] > 0)

    def _reset(self, envs: Array) -> None:
        count = len(envs)
        offset = self._start_offset_rad * self._rng.uniform(-1, 1, (count, JOINTS))
        half_yaw = self._start_yaw_rad * self._rng.uniform(-0.5, 0.5, count)
        up = np.tile([0.0, 0.0, 1.0], (count, 1))
        state = np.zeros((count, STATE_SIZE))
        state[:, JOINT_POS] = np.clip(self._default_pose + offset, *self._joint_range)
        state[:, QUAT.start], state[:, QUAT.stop - 1] = np.cos(half_yaw), np.sin(half_yaw)
        lowest = self._geom_heights(state[:, HEIGHT], up, state[:, JOINT_POS]).min(axis=1)
        state[:, HEIGHT] = START_CLEARANCE_M - lowest
        self._physics.reset(envs, state, self._default_pose)
        self._gravity[envs] = -up
        self._last_step[envs] = self.max_episode_length
        for values in (self._steps, self._return, self._action, self._air_time_s, self._lin_vel):
            values[envs] = 0

    def _draw_commands(self) -> None:
        due = np.flatnonzero(self._steps % self._command_steps == 0)
        low, high = self._command_range
        self._command[due] = self._rng.uniform(low, high, (len(due), 3))

    def _observation(self, term: Config) -> Term:
        if term["type"] == "clock":
            step_rad = 2 * np.pi * float(term["frequency_hz"]) * self._period_s
            angle = step_rad * np.arange(self.max_episode_length + 1)
            clock = np.stack([np.sin(angle), np.cos(angle)], axis=1)
            return lambda: clock[self._steps]
        physics = self._physics
        signals: dict[str, Term] = {
            "base_ang_vel": lambda: physics.state[:, ANG_VEL],
            "gravity": lambda: self._gravity,
            "command": lambda: self._command,
            "joint_pos": lambda: physics.state[:, JOINT_POS] - self._default_pose,
            "joint_vel": lambda: physics.state[:, JOINT_VEL],
            "last_action": lambda: self._action,
            "base_lin_vel": lambda: self._lin_vel,
            "base_height": lambda: physics.state[:, HEIGHT, None],
            "foot_air_time": lambda: self._air_time_s,
            "draws": lambda: physics.draws,
        }
        if term["type"] not in signals:
            raise ValueError(f"the peer has no observation of type {term['type']}")
        return signals[term["type"]]

    @staticmethod
    def _noise_level(term: Config, sensors: dict[str, Config]) -> float:
        sensor = sensors.get("base_quat" if term["type"] == "gravity" else term["type"], {})
        return float(sensor.get("noise_rad") or sensor.get("noise_rad_s") or 0)

    def _reward(self, term: Config) -> Term:
        physics = self._physics
        match term["type"]:
            case "track_velocity":
                scale = -1 / float(term["width_m_s"]) ** 2
                return lambda: np.exp(scale * _squared_norm((self._lin_vel - self._command)[:, :2]))
            case "track_yaw_rate":
                scale = -1 / float(term["width_rad_s"]) ** 2
                yaw_rate = ANG_VEL.start + 2
                return lambda: np.exp(
                    scale * (physics.state[:, yaw_rate] - self._command[:, 2]) ** 2
                )
            case "gait_contact":
                stance = self._swing_progress(term) < 0
                return lambda: (
                    ((self._heights[:, self._feet] <= 0) == stance[self._steps]).mean(axis=1) - 0.5
                )
            case "gait_clearance":
                arc = np.sin(np.pi * np.maximum(self._swing_progress(term), 0))
                height_m = float(term["height_m"])
                return lambda: (
                    np.maximum(1 - self._heights[:, self._feet] / height_m, 0) * arc[self._steps]
                ).mean(axis=1)
            case "contact":
                geoms = _matches(term["geoms"], self._geom_heights.names)
                return lambda: (self._heights[:, geoms] <= 0).sum(axis=1)
            case "pose":
                weights = _per_name(term["joint_weights"], self._joints, default=1.0)
                return lambda: (physics.state[:, JOINT_POS] - self._default_pose) ** 2 @ weights
        plain: dict[str, Term] = {
            "alive": lambda: np.ones(self.num_envs),
            "vertical_velocity": lambda: self._lin_vel[:, 2] ** 2,
            "roll_pitch_rate": lambda: _squared_norm(physics.state[:, ANG_VEL][:, :2]),
            "tilt": lambda: _squared_norm(self._gravity[:, :2]),
            "torque": lambda: _squared_norm(physics.torque),
            "action_rate": lambda: _squared_norm(self._action - self._previous_action),
        }
        if term["type"] not in plain:
            raise ValueError(f"the peer has no reward of type {term['type']}")
        return plain[term["type"]]

    def _swing_progress(self, term: Config) -> Array:
        """By step of an episode and by foot: from 0 to 1 in swing, negative in stance."""
        phases = _per_name(term["phases"], [self._geom_heights.names[i] for i in self._feet])
        time_s = self._period_s * np.arange(self.max_episode_length + 1)
        cycle = (float(term["frequency_hz"]) * time_s[:, None] + phases) % 1
        stance_share = float(term["stance_share"])
        return np.asarray((cycle - stance_share) / (1 - stance_share))

    def _termination(self, term: Config) -> Term:
        match term["type"]:
            case "contact":
                geoms = _matches(term["geoms"], self._geom_heights.names)
                return lambda: np.asarray((self._heights[:, geoms] <= 0).any(axis=1))
            case "tilt":
                least_cosine = np.cos(np.radians(float(term["max_deg"])))
                return lambda: -self._gravity[:, 2] < least_cosine
        raise ValueError(f"the peer has no termination of type {term['type']}")
