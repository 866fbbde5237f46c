"""Landfall's environments for Stable-Baselines3."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from landfall.environments import Flags, Floats, Info, VectorEnv


class Sb3VecEnv(VecEnv):
    """Wraps a `VectorEnv`. The critic reads only the actor's observation.

    An ended episode's info has the keys of a `Monitor`, and `is_success`.
    """

    def __init__(self, env: VectorEnv) -> None:
        """Wraps `env` without resetting it."""
        self.env = env
        self._actions: Floats = np.zeros(0, np.float32)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Floats:
        """Starts a new episode in every environment, from the seed that `seed` has set, if any."""
        observations, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Floats) -> None:
        """Keeps the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Flags, list[Info]]:
        """Takes one control step."""
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            final = info["final_info"]
            infos[index] = {
                "terminal_observation": info["final_obs"][index],
                "TimeLimit.truncated": bool(truncated[index]),
                "is_success": bool(final["is_success"][index]),
                "episode": {"r": float(final["return"][index]), "l": int(final["length"][index])},
            }
        return observations, rewards, ended, infos

    def close(self) -> None:
        """Frees the simulator."""
        self.env.close()

    def _repeated(self, value: object, indices: VecEnvIndices) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Returns an attribute of the `VectorEnv`, which all environments share."""
        return self._repeated(getattr(self.env, attr_name), indices)

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Sets an attribute of the `VectorEnv`."""
        self._check_are_all(indices)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Any]:
        """Calls a method of the `VectorEnv` once, such as `hold_stage`."""
        self._check_are_all(indices)
        return self._repeated(getattr(self.env, method_name)(*args, **kwargs), indices)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> Sequence[bool]:
        """Tells that the environments report their episodes as a `Monitor` does."""
        return self._repeated(wrapper_class is Monitor, indices)

    def _check_are_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the environments can only be changed all together")
