"""EnvPool's Ant stepping alone, under Gaussian actions as wide as an untrained policy's."""

import envpool
import numpy as np
from harness import Job, serve


def step(job: Job) -> None:
    """Collects the job's batches, and learns nothing."""
    pool = envpool.make_gymnasium("Ant-v5", num_envs=job.envs, num_threads=job.threads)
    pool.reset()
    deviation = float(job.experiment["network"]["initial_std"])
    shape = (job.updates, job.steps, job.envs, *pool.action_space.shape)
    for batch in np.random.default_rng(1).normal(0, deviation, shape):
        for actions in batch:
            pool.step(actions)
        job.note_update()


if __name__ == "__main__":
    serve(step, ["stepping"], ["envpool"])
