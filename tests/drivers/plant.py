"""The physics behind a stand-in robot: plain MuJoCo, with none of Landfall's code."""

import time

import mujoco
import numpy as np

# A stand-in that falls behind lets time slip, rather than take a burst of steps.
LONGEST_CATCH_UP_S = 0.02


class Plant:
    """A robot with a PD servo in each of `names`. Arrays are in the order of those names."""

    def __init__(self, robot, names, pose, timestep_s=0.002, *, weightless=False):
        spec = mujoco.MjSpec.from_file(f"configs/robots/{robot}/{robot}.xml")
        self.floats = any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints)
        if self.floats:
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], conaffinity=255
            )
        self.model = spec.compile()
        self.model.opt.timestep = timestep_s
        self.model.opt.gravity *= not weightless
        self.data = mujoco.MjData(self.model)
        joints = [self.model.joint(name) for name in names]
        self.places = [joint.qposadr[0] for joint in joints]
        self.dofs = [joint.dofadr[0] for joint in joints]
        self.limits = self.model.jnt_actfrcrange[[joint.id for joint in joints], 1]
        self.own_damping = self.model.dof_damping[self.dofs]
        self.data.qpos[self.places] = pose
        mujoco.mj_forward(self.model, self.data)
        while self.floats and self.data.ncon == 0:
            self.data.qpos[2] -= 0.001
            mujoco.mj_forward(self.model, self.data)
        self.clock_s = time.monotonic()

    @property
    def positions(self):
        return self.data.qpos[self.places]

    @property
    def velocities(self):
        return self.data.qvel[self.dofs]

    def follow(self, targets, kp, kd, torques=0):
        """Advances to the present. The damping is MuJoCo's, which it integrates implicitly."""
        self.model.dof_damping[self.dofs] = self.own_damping + kd
        now_s = time.monotonic()
        self.clock_s = max(self.clock_s, now_s - LONGEST_CATCH_UP_S)
        while self.clock_s < now_s:
            asked = kp * (targets - self.positions) + torques
            self.data.qfrc_applied[self.dofs] = np.clip(asked, -self.limits, self.limits)
            mujoco.mj_step(self.model, self.data)
            self.clock_s += self.model.opt.timestep
