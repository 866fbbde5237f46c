"""Landfall's environments for rsl_rl."""

from typing import Any

import numpy as np
import torch
from rsl_rl.env import VecEnv
from tensordict import TensorDict

from landfall.environments import Floats, VectorEnv


class RslRlVecEnv(VecEnv):
    """Wraps a `VectorEnv` for `OnPolicyRunner`, with the observation groups `actor` and `critic`.

    Episodes already start with random lengths, so `init_at_random_ep_len` has no effect.
    """

    def __init__(self, env: VectorEnv) -> None:
        """Resets `env`. The tensors are on the CPU, and the runner moves them to its own device."""
        self.env = env
        self.num_envs = env.num_envs
        self.num_actions = env.single_action_space.shape[0]
        self.max_episode_length = env.max_episode_steps
        self.episode_length_buf = torch.zeros(env.num_envs, dtype=torch.long)
        self.device = "cpu"
        self.cfg = {"experiment": env.name}
        _, info = env.reset()
        self._observations = self._groups(info["critic_obs"])

    def _groups(self, critic: Floats) -> TensorDict:
        values = torch.from_numpy(critic)
        actor = values[:, : self.env.single_observation_space.shape[0]]
        return TensorDict({"actor": actor, "critic": values}, batch_size=[self.num_envs])

    def get_observations(self) -> TensorDict:
        """Returns the observations for the next step."""
        return self._observations

    def step(
        self, actions: torch.Tensor
    ) -> tuple[TensorDict, torch.Tensor, torch.Tensor, dict[str, Any]]:
        """Takes one control step, and logs the success rate and the stage as episodes end."""
        _, rewards, terminated, truncated, info = self.env.step(actions.detach().cpu().numpy())
        ended = terminated | truncated
        dones = torch.from_numpy(ended)
        self.episode_length_buf = (self.episode_length_buf + 1) * ~dones
        self._observations = self._groups(info["critic_obs"])
        extras: dict[str, Any] = {"time_outs": torch.from_numpy(truncated)}
        if "final_info" in info:
            final = info["final_info"]
            extras["final_obs"] = self._groups(final["critic_obs"])
            extras["log"] = {
                "/landfall/success_rate": torch.from_numpy(
                    final["is_success"][ended].astype(np.float32)
                ),
                "/landfall/stage": float(info["stage"][0]),
            }
        return self._observations, torch.from_numpy(rewards), dones, extras
