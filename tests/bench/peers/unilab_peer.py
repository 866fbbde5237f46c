"""UniLab's own Go2 joystick task and PPO, on the experiment's model, step, networks and batch."""

import contextlib
import runpy
import sys
import tempfile
from pathlib import Path

import mujoco
import torch
from go2_physics import build_spec, per_name
from harness import Job, serve
from rsl_rl.algorithms import PPO

LEGS = ["FL", "FR", "RL", "RR"]
STANDING_HEIGHT_M = 0.3


def scene_xml(job: Job) -> str:
    """Returns the model with the names, sensors and keyframe that the task reads, and no others."""
    spec = build_spec(job.experiment, job.folder)
    spec.worldbody.geoms[0].name = "floor"
    for servo in spec.actuators:
        servo.name = servo.target.removesuffix("_joint")
    sensors, objects = mujoco.mjtSensor, mujoco.mjtObj
    at_imu = {"objtype": objects.mjOBJ_SITE, "objname": "imu"}
    spec.add_sensor(name="gyro", type=sensors.mjSENS_GYRO, **at_imu)
    spec.add_sensor(name="upvector", type=sensors.mjSENS_FRAMEZAXIS, **at_imu)
    spec.add_sensor(name="local_linvel", type=sensors.mjSENS_VELOCIMETER, **at_imu)
    for leg in LEGS:
        foot = {"objtype": objects.mjOBJ_GEOM, "objname": f"{leg}_foot"}
        spec.add_sensor(name=f"{leg}_pos", type=sensors.mjSENS_FRAMEPOS, **foot)
        spec.add_sensor(
            name=f"{leg}_foot_contact",
            type=sensors.mjSENS_CONTACT,
            reftype=objects.mjOBJ_GEOM,
            refname="floor",
            intprm=[1, 0, 1],  # whether there is one, unreduced, of at most one
            **foot,
        )
    pose = per_name(job.experiment["robot"]["default_pose"], [a.target for a in spec.actuators])
    spec.add_key(name="home", qpos=[0, 0, STANDING_HEIGHT_M, 1, 0, 0, 0, *pose], ctrl=pose)
    spec.compile()
    return str(spec.to_xml())


def train(job: Job) -> None:
    """Runs UniLab's training script in this process."""
    update = PPO.update

    def timed_update(algorithm: PPO) -> object:
        torch.set_num_threads(job.threads)
        losses = update(algorithm)
        # As in the rsl_rl peer: after inference OpenMP's threads would spin on the physics' cores.
        torch.set_num_threads(1)
        job.note_update()
        return losses

    PPO.update = timed_update
    network = job.experiment["network"]
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.xml")
        scene.write_text(scene_xml(job))
        settings = {
            "task": "go2_joystick_flat/mujoco",
            "env.scene.model_file": scene,
            "env.sim_dt": float(job.experiment["physics"]["timestep_ms"]) / 1000,
            "algo.num_envs": job.envs,
            "algo.num_steps_per_env": job.steps,
            "algo.max_iterations": job.updates,
            "algo.actor.hidden_dims": network["actor"],
            "algo.critic.hidden_dims": network["critic"],
            "algo.algorithm.num_learning_epochs": int(job.ppo["epochs"]),
            "algo.algorithm.num_mini_batches": int(job.ppo["minibatches"]),
            "training.device": "cpu",
            "training.log_root": folder,
            "training.no_play": True,
        }
        sys.argv[1:] = [f"{key}={value}" for key, value in settings.items()]
        with contextlib.chdir(folder), contextlib.redirect_stdout(Path(folder, "log").open("w")):
            runpy.run_module("unilab.scripts.train_rsl_rl", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    serve(train, ["ppo"], ["unilab", "mjbatch-uni"])
