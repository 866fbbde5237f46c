"""Stable-Baselines3's PPO, over one of three kinds of vector environment.

`gymnasium` steps them all in one process and `processes` one in each, as its guide describes.
`envpool` is Ant alone, and is the pairing in EnvPool's examples.
"""

import functools

import numpy as np
import torch
from gymnasium_env import maker_of
from harness import Job, serve
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecNormalize


class PoolOfAnts(DummyVecEnv):
    """EnvPool's Ant behind Stable-Baselines3's interface."""

    def __init__(self, job: Job) -> None:
        """One plain environment answers for the spaces and attributes."""
        import envpool  # noqa: PLC0415 - the other variants' processes need not load it

        super().__init__([maker_of(job)])
        self.num_envs = job.envs
        self.envs *= job.envs
        self._pool = envpool.make_gymnasium("Ant-v5", num_envs=job.envs, num_threads=job.threads)

    def reset(self) -> np.ndarray:
        """Returns the first observations."""
        return np.asarray(self._pool.reset()[0])

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, object]]]:
        """Steps all, and restarts those that ended."""
        observations, rewards, terminated, truncated, _ = self._pool.step(self.actions)
        done = terminated | truncated
        infos: list[dict[str, object]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(done).astype(np.int32)
        for i in ended:
            infos[i]["terminal_observation"] = observations[i].copy()
            infos[i]["TimeLimit.truncated"] = not terminated[i]
        if len(ended) > 0:
            observations[ended] = self._pool.reset(ended)[0]
        return observations, rewards, done, infos


def vector_of(job: Job) -> VecEnv:
    """Returns the variant's environments."""
    if job.variant == "envpool":
        return PoolOfAnts(job)
    if job.variant == "processes":
        return SubprocVecEnv([maker_of(job)] * job.threads, start_method="fork")
    return DummyVecEnv([maker_of(job)] * job.envs)


def train(job: Job) -> None:
    """Runs the job's updates."""
    envs, ppo, network = vector_of(job), job.ppo, job.experiment["network"]
    batch = job.envs * job.steps
    model = PPO(
        "MlpPolicy",
        VecNormalize(envs, norm_reward=False),
        n_steps=batch // envs.num_envs,
        batch_size=batch // int(ppo["minibatches"]),
        n_epochs=int(ppo["epochs"]),
        gamma=ppo["gamma"],
        gae_lambda=ppo["lambda"],
        ent_coef=ppo["entropy_weight"],
        device="cpu",
        policy_kwargs={
            "net_arch": {"pi": network["actor"], "vf": network["critic"]},
            "activation_fn": torch.nn.ELU,
            "log_std_init": np.log(float(network["initial_std"])),
            "optimizer_class": functools.partial(torch.optim.Adam, fused=True),
        },
    )
    update = model.train

    def update_on_all_threads() -> None:
        torch.set_num_threads(job.threads)
        update()
        torch.set_num_threads(1)
        job.note_update()

    model.train = update_on_all_threads
    torch.set_num_threads(1)
    model.learn(job.updates * batch)


if __name__ == "__main__":
    serve(train, ["gymnasium", "processes", "envpool"], ["stable-baselines3", "gymnasium"])
