"""Steps an exported policy for a stand-in robot through the C API.

The stand-in's joints simply follow their targets.

Usage: python stand.py PATH/TO/liblandfall.so EXPORT
"""

import json
import sys
from ctypes import (
    CDLL,
    Structure,
    byref,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_void_p,
    create_string_buffer,
    sizeof,
)
from pathlib import Path

STOPPED = 2


class Options(Structure):
    """Mirrors the struct LandfallOptions in runtime.h."""

    _fields_ = (
        ("size", c_size_t),
        ("joint_names", c_void_p),
        ("joint_count", c_int),
        ("limit_scale", c_float),
        ("soft_start_s", c_float),
        ("log_path", c_char_p),
        ("log_waits", c_int),
        ("robot", c_void_p),
        ("dry_run", c_int),
        ("allow_unverified", c_int),
        ("recorded", c_void_p),
        ("recorded_count", c_int),
    )


def main(library: str, export: str) -> int:
    """Returns the exit status."""
    landfall = CDLL(library)
    landfall.landfall_open.restype = c_void_p
    landfall.landfall_stop_message.restype = c_char_p
    error = create_string_buffer(512)
    # No motor gets these commands. A real robot's program leaves allow_unverified at 0.
    options = Options(sizeof(Options), limit_scale=1, soft_start_s=-1, allow_unverified=1)
    opened = landfall.landfall_open(export.encode(), byref(options), error, c_size_t(len(error)))
    runtime = c_void_p(opened)
    if not runtime:
        print("error:", error.value.decode(), file=sys.stderr)
        return 2

    # With no joint_names, the joints are in the order of policy.json.
    policy = json.loads(Path(export, "policy.json").read_text())
    readings = {name: [0.0] * about["size"] for name, about in policy["inputs"].items()}
    readings["joint_pos"] = policy["default_pose"]
    readings["joint_vel"] = [0.0] * len(policy["joints"])
    readings["base_quat"] = [1.0, 0.0, 0.0, 0.0]
    # Each command is a position, a velocity, a torque, kp, kd and a torque limit.
    commands = (c_float * 6 * landfall.landfall_joint_count(runtime))()

    for step in range(200):
        time_s = c_double(step * policy["control_period_s"])
        for name, values in readings.items():
            array = (c_float * len(values))(*values)
            landfall.landfall_set_input(runtime, name.encode(), array, len(values), time_s)
        state = landfall.landfall_step(runtime, time_s, commands)
        for joint, position in enumerate(readings["joint_pos"]):
            if commands[joint][3] > 0:
                readings["joint_pos"][joint] += 0.1 * (commands[joint][0] - position)

    if state == STOPPED:
        print("stopped:", landfall.landfall_stop_message(runtime).decode())
    for name, command in zip(policy["joints"], commands, strict=False):
        print(f"{name} {command[0]:.3f}")
    landfall.landfall_close(runtime)
    return int(state == STOPPED)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
