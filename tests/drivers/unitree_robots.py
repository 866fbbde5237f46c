"""Stand-ins for the Go2 and the G1, on the robot's side of Unitree's two SDKs."""

import json
import struct
import sys
import time
import zlib
from unittest import mock

import numpy as np
from plant import Plant

GO2_JOINTS = [
    f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")
]
_LEG = "hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"
_ARM = (
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow",
    "wrist_roll",
    "wrist_pitch",
    "wrist_yaw",
)
G1_JOINTS = [
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _LEG),
    *(f"waist_{part}_joint" for part in ("yaw", "roll", "pitch")),
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _ARM),
]
START, SELECT, L2_AND_B = 1 << 2, 1 << 3, 1 << 5 | 1 << 9
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _crc_of_words(words):
    """Unitree's CRC, by way of zlib's reflected one. The SDK's own loop is too slow for 200 Hz."""
    reflected = zlib.crc32(struct.pack(f">{len(words)}I", *words).translate(_REVERSED))
    return int(f"{reflected ^ 0xFFFFFFFF:032b}"[::-1], 2)


def _sdk_crc():
    """The SDK's packing of messages into words. Its wheel lacks the library with the fast CRC."""
    from unitree_sdk2py.utils.crc import CRC  # noqa: PLC0415

    with mock.patch("ctypes.CDLL"):
        crc = CRC()
    assert crc._crc_py([1, 0xDEADBEEF]) == _crc_of_words([1, 0xDEADBEEF])  # noqa: SLF001
    crc._crc_ctypes = _crc_of_words  # noqa: SLF001
    return crc.Crc


class Legged:
    """Keeps its last command for ever, as the maker's simulator does."""

    period_s = 0.005

    def __init__(self, robot, names, pose):
        self.plant = Plant(robot, names, pose)
        self.command = np.zeros((3, len(names)))
        # For each command: its time of arrival, and its greatest kp and kd.
        self.heard = []
        # For each cycle: its time, the base's height and its velocity in its own frame.
        self.track = []

    def take(self, targets, kp, kd):
        self.command = np.array([targets, kp, kd])[:, : self.command.shape[1]]
        self.heard.append((time.monotonic(), *self.command[1:].max(axis=1)))

    def advance(self):
        self.plant.follow(*self.command)
        data = self.plant.data
        forward, leftward, _ = data.qvel[:3] @ data.xmat[1].reshape(3, 3)
        # NumPy's numbers would take so long to send to the test that the robot would fall silent.
        motion = data.qpos[2], forward, leftward, data.qvel[5]
        self.track.append((time.monotonic(), *map(float, motion)))


class Go2(Legged):
    """On the Python SDK, which can set the remote's bytes and a wrong CRC. It starts lying down."""

    def __init__(self, controller="", switcher_code=0):
        # The SDK imports this package, which its wheel lacks.
        sys.modules["unitree_sdk2py.b2"] = mock.Mock()
        from unitree_sdk2py.core import channel  # noqa: PLC0415
        from unitree_sdk2py.idl import default  # noqa: PLC0415
        from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowCmd_, LowState_  # noqa: PLC0415
        from unitree_sdk2py.rpc.server import Server  # noqa: PLC0415

        super().__init__("go2", GO2_JOINTS, [0, 1.3, -2.65] * 4)
        # The SDK's setting for a named interface would write a trace to a fixed path.
        channel.ChannelFactoryInitialize(0)
        self.crc = _sdk_crc()
        self.state = default.unitree_go_msg_dds__LowState_()
        self.rival_command = default.unitree_go_msg_dds__LowCmd_()
        self.states = channel.ChannelPublisher("rt/lowstate", LowState_)
        self.rival = channel.ChannelPublisher("rt/lowcmd", LowCmd_)
        self.commands = channel.ChannelSubscriber("rt/lowcmd", LowCmd_)
        for end in (self.states, self.rival, self.commands):
            end.Init()
        self.reader = self.commands._ChannelSubscriber__channel._Channel__reader._Reader__reader  # noqa: SLF001
        self.controller, self.switcher_code = controller, switcher_code
        if controller is not None:
            self.switcher = Server("motion_switcher")
            self.switcher._RegistHandler(1001, self.check_mode, checkLease=False)  # noqa: SLF001
            self.switcher._RegistHandler(1003, self.release_mode, checkLease=False)  # noqa: SLF001
            self.switcher.Start()
        self.sticks, self.buttons = {}, 0
        self.celsius, self.charge = 40, 80
        self.is_silent = self.has_bad_crc = self.has_rival = False
        self.has_remote, self.knee_nm = True, 0
        self.refused = 0

    def check_mode(self, _):
        return self.switcher_code, json.dumps({"name": self.controller, "form": "0"})

    def release_mode(self, _):
        self.controller = ""
        return 0, ""

    def cycle(self):
        for command in self.reader.take():
            if not command.sample_info.valid_data or command.level_flag == 0:
                continue
            if command.crc != self.crc(command) or bytes(command.head) != b"\xfe\xef":
                self.refused += 1
            else:
                self.take(*zip(*((m.q, m.kp, m.kd) for m in command.motor_cmd), strict=True))
        self.advance()
        if self.has_rival:
            self.rival.Write(self.rival_command)
        if not self.is_silent:
            self.publish()

    def publish(self):
        state, plant = self.state, self.plant
        for motor, q, dq in zip(state.motor_state, plant.positions, plant.velocities, strict=False):
            motor.q, motor.dq = q, dq
        state.motor_state[4].temperature = self.celsius
        state.motor_state[5].tau_est = self.knee_nm
        state.bms_state.soc = self.charge
        state.imu_state.quaternion = plant.data.qpos[3:7].tolist()
        state.imu_state.gyroscope = plant.data.qvel[3:6].tolist()
        sticks = (self.sticks.get(name, 0) for name in ("lx", "rx", "ry", "l2", "ly"))
        state.wireless_remote = struct.pack("<2sH5f16x", b"UQ", self.buttons, *sticks)
        if not self.has_remote:
            state.wireless_remote = bytes(40)
        state.tick += 5
        state.crc = self.crc(state) ^ self.has_bad_crc
        self.states.Write(state)


class G1(Legged):
    """On the C++ SDK, which checks each command's CRC. It is held still until it is powered."""

    period_s = 0.002

    def __init__(self, pose, mode_machine=5):
        import unitree_interface as sdk  # noqa: PLC0415

        super().__init__("g1", G1_JOINTS, [pose[name] for name in G1_JOINTS])
        self.sdk = sdk.UnitreeInterface.create_g1("lo")
        self.sdk.enable_motion_switcher_responder()
        self.state = sdk.LowState(len(G1_JOINTS))
        self.state.mode_machine = mode_machine

    def cycle(self):
        command = self.sdk.read_incoming_command()
        if any(command.kd):
            self.take(command.q_target, command.kp, command.kd)
            self.advance()
        else:
            self.plant.clock_s = time.monotonic()
        state, plant = self.state, self.plant
        state.motor.q, state.motor.dq = plant.positions.tolist(), plant.velocities.tolist()
        state.imu.quat, state.imu.omega = (
            plant.data.qpos[3:7].tolist(),
            plant.data.qvel[3:6].tolist(),
        )
        state.tick += 2
        self.sdk.publish_low_state(state)
