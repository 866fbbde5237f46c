"""Steps an exported policy for a robot that stands still, through the C API.

Usage: python stand.py PATH/TO/liblandfall.so EXPORT
"""

import json
import sys
from ctypes import CDLL, c_char_p, c_double, c_float, c_size_t, c_void_p, create_string_buffer
from pathlib import Path

STOPPED = 2


def main(library: str, export: str) -> int:
    """Returns the exit status."""
    landfall = CDLL(library)
    landfall.landfall_open.restype = c_void_p
    landfall.landfall_stop_message.restype = c_char_p
    error = create_string_buffer(512)
    runtime = c_void_p(landfall.landfall_open(export.encode(), None, error, c_size_t(len(error))))
    if not runtime:
        print("error:", error.value.decode(), file=sys.stderr)
        return 2

    # With no options, the joints are in the order of policy.json.
    policy = json.loads(Path(export, "policy.json").read_text())
    readings = {name: [0.0] * about["size"] for name, about in policy["inputs"].items()}
    readings["joint_pos"] = policy["default_pose"]
    readings["joint_vel"] = [0.0] * len(policy["joints"])
    readings["base_quat"] = [1.0, 0.0, 0.0, 0.0]
    # Each is a position, a velocity, a torque, kp, kd and a torque limit.
    commands = (c_float * 6 * landfall.landfall_joint_count(runtime))()

    for step in range(200):
        time_s = c_double(step * policy["control_period_s"])
        for name, values in readings.items():
            array = (c_float * len(values))(*values)
            landfall.landfall_set_input(runtime, name.encode(), array, len(values), time_s)
        state = landfall.landfall_step(runtime, time_s, commands)

    if state == STOPPED:
        print("stopped:", landfall.landfall_stop_message(runtime).decode())
    for name, command in zip(policy["joints"], commands, strict=False):
        print(f"{name} {command[0]:.3f}")
    landfall.landfall_close(runtime)
    return int(state == STOPPED)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
