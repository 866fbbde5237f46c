"""Writes the states in which go2_getup starts: the Go2 at rest, after a fall with limp motors.

It needs the Python packages mujoco and numpy.

Example: python scripts/make_falls.py > configs/robots/go2/fallen.csv
"""

import csv
import sys

import mujoco
import numpy as np

STATES = 200
DROP_HEIGHT_M = 0.55
SETTLE_S = 3
# A robot that is stopped while it walks sinks onto its belly. Every fourth state is of that kind.
STANDING = [0, 0, 0.33, 1, 0, 0, 0, *[0, 0.9, -1.5] * 4]
# The runtime's damping mode, in N m s/rad.
DAMPING = 2


def main() -> None:
    """Drops the robot in random orientations and poses, and prints where it comes to rest."""
    spec = mujoco.MjSpec.from_file("configs/robots/go2/go2.xml")
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], conaffinity=1)
    model = spec.compile()
    model.dof_damping[6:] += DAMPING
    data = mujoco.MjData(model)
    random = np.random.default_rng(1)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    base = [f"base_pos.{axis}" for axis in "xyz"] + [f"base_quat.{axis}" for axis in "wxyz"]
    writer.writerow(base + [model.joint(i).name for i in range(1, model.njnt)])
    low, high = model.jnt_range[1:].T
    for index in range(STATES):
        mujoco.mj_resetData(model, data)
        data.qpos = [0, 0, DROP_HEIGHT_M, *random.normal(size=4), *random.uniform(low, high)]
        if index % 4 == 0:
            data.qpos = STANDING
            data.qpos[7:] += random.uniform(-0.3, 0.3, len(low))
        mujoco.mj_normalizeQuat(model, data.qpos)
        mujoco.mj_step(model, data, round(SETTLE_S / model.opt.timestep))
        state = [0, 0, *data.qpos[2:7], *np.clip(data.qpos[7:], low + 0.001, high - 0.001)]
        writer.writerow(f"{round(value, 3) + 0.0:g}" for value in state)


if __name__ == "__main__":
    main()
