"""An experiment's robot as one Gymnasium environment.

The Go2 goes into Ant-v5's class, as Gymnasium's guide to custom quadrupeds has it. Its model and
servos are the experiment's; its reward and observation are Ant's, and nothing is randomized.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
from go2_physics import build_spec, per_name
from harness import Job

STANDING_HEIGHT_M = 0.33


def _make_go2(model: Path, substeps: int, pose: np.ndarray) -> gymnasium.Env:
    env = gymnasium.make(
        "Ant-v5",
        xml_file=str(model),
        frame_skip=substeps,
        healthy_z_range=(0.12, 0.75),
        include_cfrc_ext_in_observation=False,
        reset_noise_scale=0.02,
        max_episode_steps=500,
        disable_env_checker=True,
    )
    env.unwrapped.init_qpos[2] = STANDING_HEIGHT_M
    env.unwrapped.init_qpos[7:] = pose
    return env


def maker_of(job: Job) -> Callable[[], gymnasium.Env]:
    """Returns what makes one environment, in any process. It may write into the job's folder."""
    experiment = job.experiment
    if experiment["name"] == "ant":
        return functools.partial(gymnasium.make, "Ant-v5", disable_env_checker=True)
    spec = build_spec(experiment, job.folder)
    joints = [servo.target for servo in spec.actuators]
    pose = per_name(experiment["robot"]["default_pose"], joints)
    scales = per_name(experiment["control"]["action_scale"], joints)
    for servo, default, scale in zip(spec.actuators, pose, scales, strict=True):
        servo.biasprm[0] = servo.gainprm[0] * default
        servo.gainprm[0] *= scale
        servo.ctrlrange = [-3, 3]
    model = job.folder.resolve() / "gymnasium.xml"
    model.write_text(spec.to_xml())
    substeps = round(1 / float(experiment["control"]["rate_hz"]) / spec.option.timestep)
    return functools.partial(_make_go2, model, substeps, pose)
