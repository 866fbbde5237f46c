"""Walks an exported biped in plain MuJoCo, from policy.onnx and policy.json alone.

It uses no code of Landfall's, so it shows whether a policy carries over to another model of the
robot, such as its maker's. The episodes and their success are those of tasks/biped_walk, without
randomization, noise or pushes. It needs mujoco and onnxruntime.

Example: python tests/bench/plain_mujoco.py exports/g1 g1_29dof_rev_1_0.xml
"""

import argparse
import json
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime

LENGTH_S, INTERVAL_S = 20, 5
LOW, HIGH = (-0.5, -0.4, -0.8), (1, 0.4, 0.8)


def load_model(path: Path, policy: dict[str, Any]) -> Any:  # noqa: ANN401
    """Returns the model with a floor, and with each servo's damping integrated implicitly."""
    spec = mujoco.MjSpec.from_file(str(path))
    if all(geom.type != mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    model = spec.compile()
    for name, kd in zip(policy["joints"], policy["kd"], strict=True):
        model.dof_damping[model.joint(name).dofadr] += kd
    return model


def succeeds(model: Any, policy: dict[str, Any], session: Any, seed: int) -> bool:  # noqa: ANN401
    """Runs one episode. The model's first joint must be the base's free joint."""
    random = np.random.default_rng(seed)
    data = mujoco.MjData(model)
    places = [model.joint(name).qposadr[0] for name in policy["joints"]]
    dofs = [model.joint(name).dofadr[0] for name in policy["joints"]]
    kp, limit = np.array(policy["kp"]), np.array(policy["torque_limit"])
    data.qpos[places] = policy["default_pose"]
    mujoco.mj_forward(model, data)
    while data.ncon == 0 or data.contact.geom.min() > 0:
        data.qpos[2] -= 0.001
        mujoco.mj_forward(model, data)
    period_s, height = policy["control_period_s"], data.qpos[2]
    state = np.zeros((1, policy["state_size"]), np.float32)
    errors = []
    for step in range(round(LENGTH_S / period_s)):
        if step % round(INTERVAL_S / period_s) == 0:
            command = random.uniform(LOW, HIGH)
        signals = {
            "base_quat": data.qpos[3:7],
            "base_ang_vel": data.qvel[3:6],
            "command": command,
            "joint_pos": data.qpos[places],
            "joint_vel": data.qvel[dofs],
        }
        feed = {name: values[None].astype(np.float32) for name, values in signals.items()}
        targets, state = session.run(["joint_target", "next_state"], feed | {"state": state})
        for _ in range(round(period_s / model.opt.timestep)):
            data.qfrc_applied[dofs] = np.clip(kp * (targets[0] - data.qpos[places]), -limit, limit)
            mujoco.mj_step(model, data)
        axes = data.xmat[model.jnt_bodyid[0]].reshape(3, 3)
        if axes[2, 2] < np.cos(np.pi / 4) or data.qpos[2] < height / 2:
            return False
        velocity = data.qvel[:3] @ axes
        errors.append((np.linalg.norm(velocity[:2] - command[:2]), abs(data.qvel[5] - command[2])))
    return bool(np.all(np.mean(errors, axis=0) < (0.25, 0.3)))


def main() -> None:
    """Prints the number of successes."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("export", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()
    policy = json.loads((options.export / "policy.json").read_text())
    model = load_model(options.model, policy)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(options.export / "policy.onnx", settings)
    count = sum(succeeds(model, policy, session, seed) for seed in range(options.episodes))
    print(f"{count} of {options.episodes} episodes succeed")


if __name__ == "__main__":
    main()
