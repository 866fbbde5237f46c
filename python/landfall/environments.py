"""An experiment's task as Gymnasium environments."""

import os
import threading
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from landfall import _core
from landfall._arguments import Overrides, PathLike, assignments, whole_number

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Info: TypeAlias = dict[str, Any]

_MOST_ENVS = 1 << 20
_MOST_THREADS = 4096


def _with_masks(values: Info, mask: Flags) -> Info:
    """Adds the keys with which Gymnasium marks the environments that a value is valid for."""
    return values | {f"_{key}": mask for key in values}


class VectorEnv(gymnasium.vector.VectorEnv):
    """The environments of an experiment, stepped together in C++. `make_vec` makes one.

    An environment starts its next episode in the step that ends the last. Every call returns new
    arrays, which the simulator has filled in place, so they can be kept without a copy.

    Attributes:
        name: The experiment's name.
        engine: "lanes" or "mujoco".
        control_period_s: The simulated time of one step.
        max_episode_steps: The steps after which an episode times out.
        observation_terms: The slice of the observation that each of the actor's terms fills.
        single_critic_space: The space of a row of `info["critic_obs"]`.
        stages: The number of stages in the curriculum.
    """

    def __init__(self, simulator: _core.VectorEnvironment, seed: int | None) -> None:
        """Wraps the simulator. `seed` is for a first reset that is given none."""
        facts = simulator.describe()
        self._simulator: _core.VectorEnvironment | None = simulator
        # The simulator runs without the GIL, and takes one call at a time.
        self._lock = threading.Lock()
        self._first_seed: int | None = facts["seed"] if seed is None else seed
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}
        self.num_envs: int = facts["envs"]
        self.name: str = facts["name"]
        self.engine: str = facts["engine"]
        self.control_period_s: float = facts["period_s"]
        self.max_episode_steps: int = facts["episode_steps"]
        self.stages: int = facts["stages"]
        self.observation_terms: dict[str, slice] = {}
        self._actor_size = 0
        for term, size in facts["actor_terms"].items():
            self.observation_terms[term] = slice(self._actor_size, self._actor_size + size)
            self._actor_size += size
        self._observations_shape = (self.num_envs, facts["observation_size"])

        box, clip = gymnasium.spaces.Box, facts["action_clip"]
        self.single_observation_space = box(-np.inf, np.inf, (self._actor_size,), np.float32)
        self.single_critic_space = box(-np.inf, np.inf, self._observations_shape[1:], np.float32)
        self.single_action_space = box(-clip, clip, (facts["action_size"],), np.float32)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def _open(self) -> _core.VectorEnvironment:
        if self._simulator is None:
            raise ValueError("the environments are closed")
        return self._simulator

    @property
    def stage(self) -> int:
        """The stage of the curriculum at which episodes now start."""
        with self._lock:
            return self._open.stage()

    def hold_stage(self, stage: int | None) -> None:
        """Starts all further episodes at a stage. With None, the curriculum goes on from there."""
        if stage is not None:
            stage = whole_number("stage", stage, 0, self.stages - 1)
        with self._lock:
            self._open.hold_stage(stage)

    def _info(self, observations: Floats) -> Info:
        stages = np.full(self.num_envs, self._open.stage())
        values = {"critic_obs": observations, "stage": stages}
        return _with_masks(values, np.ones(self.num_envs, bool))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts a new episode in every environment. A seed starts the curriculum again too."""
        if options:
            raise ValueError(f"reset takes no options, and was given {', '.join(options)}")
        observations = np.empty(self._observations_shape, np.float32)
        with self._lock:
            seed = self._first_seed if seed is None else seed
            if seed is None:
                self._open.skip_episodes(observations)
            else:
                seed = whole_number("seed", seed, 0, 2**64 - 1)
                super().reset(seed=seed)
                self._open.reset(seed, observations)
            self._first_seed = None
            return observations[:, : self._actor_size], self._info(observations)

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Takes one control step in every environment."""
        given = np.ascontiguousarray(actions, np.float32)
        if given.shape != self.action_space.shape:
            raise ValueError(f"actions have the shape {given.shape}, not {self.action_space.shape}")
        if not np.isfinite(given).all():
            raise ValueError("an action is not a finite number")
        observations = np.empty(self._observations_shape, np.float32)
        rewards = np.empty(self.num_envs, np.float32)
        outcomes = np.empty(self.num_envs, np.uint8)
        with self._lock:
            if self._first_seed is not None:
                raise gymnasium.error.ResetNeeded("call reset() before step()")
            any_ended = self._open.step(given, observations, rewards, outcomes)
            ended, truncated = outcomes != _core.CONTINUED, outcomes == _core.TIMED_OUT
            info = self._info(observations)
            if any_ended:
                info |= self._final_info(ended, outcomes == _core.DIVERGED)
        return observations[:, : self._actor_size], rewards, ended & ~truncated, truncated, info

    def _final_info(self, ended: Flags, diverged: Flags) -> Info:
        observations = np.zeros(self._observations_shape, np.float32)
        successes = np.zeros(self.num_envs, bool)
        returns = np.zeros(self.num_envs, np.float64)
        lengths = np.zeros(self.num_envs, np.int64)
        self._open.read_ended(observations, successes, returns, lengths)
        episodes = {
            "critic_obs": observations,
            "is_success": successes,
            "return": returns,
            "length": lengths,
            "diverged": diverged,
        }
        final = {
            "final_obs": observations[:, : self._actor_size],
            "final_info": _with_masks(episodes, ended),
        }
        return _with_masks(final, ended)

    def close_extras(self, **_: object) -> None:
        """Frees the simulator and ends its threads."""
        with self._lock:
            self._simulator = None


class Env(gymnasium.Env):
    """One environment of an experiment, with Gymnasium's plain interface. `make` makes one.

    Attributes:
        vector: The `VectorEnv` of one environment that it wraps.
    """

    def __init__(self, vector: VectorEnv) -> None:
        """Wraps a `VectorEnv` of one environment."""
        self.vector = vector
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space
        # The start of the episode that the vector has begun after the last one ended.
        self._next: tuple[Floats, Info] | None = None

    @staticmethod
    def _first_row(info: Info) -> Info:
        return {key: values[0] for key, values in info.items() if f"_{key}" in info}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts a new episode. A seed starts the curriculum again too."""
        super().reset(seed=seed)
        begun, self._next = self._next, None
        if begun is None or seed is not None or options:
            observations, info = self.vector.reset(seed=seed, options=options)
            return observations[0], self._first_row(info)
        return begun

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        """Takes one control step."""
        if self._next is not None:
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset()")
        observations, rewards, terminated, truncated, info = self.vector.step(
            np.asarray(action)[np.newaxis]
        )
        own = {"critic_obs": info["critic_obs"][0], "stage": info["stage"][0]}
        if "final_info" in info:
            self._next = observations[0], own
            observations, own = info["final_obs"], own | self._first_row(info["final_info"])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), own

    def close(self) -> None:
        """Frees the simulator."""
        self.vector.close()


def make_vec(
    experiment: PathLike,
    num_envs: int | None = None,
    seed: int | None = None,
    *,
    overrides: Overrides = (),
    stage: int | None = None,
    threads: int | None = None,
) -> VectorEnv:
    """Returns the environments that `landfall train` would run for an experiment.

    Args:
        experiment: An experiment's file, or the name of a shipped experiment.
        num_envs: By default, the experiment's `rollout.envs`.
        seed: The seed of the first reset. By default, the experiment's.
        overrides: Changes to the experiment, as a mapping by key or as `KEY=VALUE` texts.
        stage: A stage of the curriculum to stay at. By default, it advances with the success rate.
        threads: By default, one for each core. No result depends on it.
    """
    if num_envs is not None:
        num_envs = whole_number("num_envs", num_envs, 1, _MOST_ENVS)
    if threads is not None:
        threads = whole_number("threads", threads, 1, _MOST_THREADS)
    path, changes = os.fspath(experiment), assignments(overrides)
    environments = VectorEnv(
        _core.VectorEnvironment.open(path, changes, num_envs, threads, True), seed
    )
    environments.hold_stage(stage)
    return environments


def make(
    experiment: PathLike,
    seed: int | None = None,
    *,
    overrides: Overrides = (),
    stage: int | None = None,
) -> Env:
    """Returns a single environment. The arguments are those of `make_vec`."""
    path, changes = os.fspath(experiment), assignments(overrides)
    vector = VectorEnv(_core.VectorEnvironment.open(path, changes, 1, 1, False), seed)
    vector.hold_stage(stage)
    return Env(vector)
