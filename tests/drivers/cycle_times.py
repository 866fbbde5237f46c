"""Prints the time of a cycle of landfall-drive with each shipped driver, and its whole CPU use."""

import resource
import tempfile
import time
from pathlib import Path

from ros2_robots import UR_JOINTS, Ur5e
from ros2_test import UR_GOAL, UR_TURN
from serial_test import TO_GOAL
from servo_buses import Leap, So101
from support import Drive, StandIn, export_of
from unitree_robots import Go2


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(robot, export, driver, options, folder, *flags):
    cpu_s, start_s = children_cpu_s(), time.monotonic()
    flags = "--allow-unverified", "--length-s=20", *flags
    summary = Drive(export, driver, options, folder / "log.csv", *flags).summary()
    share = (children_cpu_s() - cpu_s) / (time.monotonic() - start_s)
    robot.end()
    median, p99 = summary["cycle_ms"].values()
    print(driver, summary["ending"], f"{median:.3f} ms, p99 {p99:.3f} ms, {share:.0%} of a core")


def main(folder):
    measure(StandIn(Go2), export_of("go2_walk"), "unitree", {"interface": "lo"}, folder)
    options = {"interface": "lo", "controller": "forward", "commands": "position"}
    options["joints"] = ",".join(UR_JOINTS)
    goal = "--command=" + ",".join(map(str, [*UR_GOAL, *UR_TURN]))
    measure(StandIn(Ur5e), export_of("ur5e_reach"), "ros2", options, folder, goal)
    files = {"calibration": folder / "calibration.json"}
    bus = StandIn(So101, folder=folder)
    measure(
        bus, export_of("so101_reach"), "feetech", files | {"port": bus.get("port")}, folder, TO_GOAL
    )
    bus = StandIn(Leap, folder=folder)
    export = export_of("leap_spin", "--set=budget.samples=1")
    measure(bus, export, "dynamixel", files | {"port": bus.get("port"), "zero": 2048}, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
