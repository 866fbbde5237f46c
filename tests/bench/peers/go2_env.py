"""The go2_walk task in NumPy over threaded `mujoco.rollout`, as an rsl_rl environment.

This is the peer of `make bench`, so it is written for speed: a control step is one call into
MuJoCo's thread pool and array operations over all environments. It differs from Landfall thus:

- There is no curriculum, and no measure terms. Draws come from stage 0, which never commands a
  standstill, so the rewards for standing are left out.
- An episode takes its mass, friction, damping and gain from a pool of models drawn at the start.
- Latency is resolved to physics steps: the step in which a target arrives gets the time-weighted
  mean of the old and the new one. It may not exceed a control period.
- Contact is read from the geometry at the end of a control step, and its force is not penalised.
- The orientation's noise is added to the components of the gravity vector.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from go2_physics import (
    ANG_VEL,
    HEIGHT,
    JOINT_POS,
    JOINT_VEL,
    JOINTS,
    LIN_VEL,
    QUAT,
    QVEL,
    STATE_SIZE,
    Array,
    GeomHeights,
    Physics,
    build_spec,
    matches,
    per_name,
)
from harness import Config
from rsl_rl.env import VecEnv
from success import SuccessRate
from tensordict import TensorDict

# Gives one row for each environment.
Term: TypeAlias = Callable[[], Array]

START_CLEARANCE_M = 0.005
LEFT_OUT = {"peak_force_weights", "standing_speed", "standing_feet_up"}


def _by_type(terms: Config) -> dict[str, Config]:
    return {term["type"]: term for term in terms.values()}


def _squared_norm(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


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


class Go2Env(VecEnv):
    """The walking task. Its observation groups are `actor` and the critic's extra `privileged`.

    Attributes:
        success: How well it walks.
    """

    def __init__(self, experiment: Config, folder: Path, threads: int) -> None:
        """Builds the task of a resolved experiment, whose paths are relative to `folder`.

        Raises:
            ValueError: The experiment has a robot or a term that the peer does not implement.
        """
        robot, control = experiment["robot"], experiment["control"]
        model = build_spec(experiment, folder).compile()
        self._rng = np.random.default_rng(int(float(experiment["seed"])))
        self._physics = Physics(model, experiment, threads, self._rng)
        self._period_s = self._physics.period_s

        self.cfg = experiment
        self.device = "cpu"
        self.num_envs = envs = len(self._physics.state)
        self.num_actions = JOINTS
        self.max_episode_length = round(float(experiment["episode"]["length_s"]) / self._period_s)
        self.success = SuccessRate(experiment, envs)

        self._geom_heights = GeomHeights(model)
        self._feet = matches(robot["feet"], self._geom_heights.names)
        self._joints = [model.joint(i).name for i in range(1, model.njnt)]
        self._joint_range = model.jnt_range[1:].T.copy()
        self._default_pose = per_name(robot["default_pose"], self._joints)
        self._action_scale = per_name(control["action_scale"], self._joints)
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
        self._command = np.zeros((envs, 3))
        self._action = np.zeros((envs, JOINTS))
        self._previous_action = np.zeros((envs, JOINTS))
        self._air_time_s = np.zeros((envs, len(self._feet)))
        self._gravity = np.zeros((envs, 3))
        self._lin_vel = np.zeros((envs, 3))
        self._heights = np.zeros((envs, len(self._geom_heights.names)))

        rewards = [t for t in experiment["rewards"].values() if t["type"] not in LEFT_OUT]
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
        failed = ~(np.abs(self._physics.state[:, QVEL]).max(axis=1) < self._divergence_speed)
        reward[failed] = 0
        for ended in self._terminations:
            failed |= ended()
        timed_out = (self._steps >= self._last_step) & ~failed
        done = failed | timed_out

        planar = np.sqrt(_squared_norm((self._lin_vel - self._command)[:, :2]))
        yaw = np.abs(self._physics.state[:, ANG_VEL.start + 2] - self._command[:, 2])
        self.success.add_step(np.stack([planar, yaw], axis=1), failed, done)
        if done.any():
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
        for values in (self._steps, self._action, self._air_time_s, self._lin_vel):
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
        return float(sensor.get("uniform_rad") or sensor.get("uniform_rad_s") or 0)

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
                geoms = matches(term["geoms"], self._geom_heights.names)
                return lambda: (self._heights[:, geoms] <= 0).sum(axis=1)
            case "pose":
                weights = per_name(term["joint_weights"], self._joints, default=1.0)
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
        phases = per_name(term["phases"], [self._geom_heights.names[i] for i in self._feet])
        time_s = self._period_s * np.arange(self.max_episode_length + 1)
        cycle = (float(term["frequency_hz"]) * time_s[:, None] + phases) % 1
        stance_share = float(term["stance_share"])
        return np.asarray((cycle - stance_share) / (1 - stance_share))

    def _termination(self, term: Config) -> Term:
        match term["type"]:
            case "contact":
                geoms = matches(term["geoms"], self._geom_heights.names)
                return lambda: np.asarray((self._heights[:, geoms] <= 0).any(axis=1))
            case "tilt":
                least_cosine = np.cos(np.radians(float(term["max_deg"])))
                return lambda: -self._gravity[:, 2] < least_cosine
        raise ValueError(f"the peer has no termination of type {term['type']}")
