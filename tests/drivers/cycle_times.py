"""Prints the time of a cycle of landfall-drive with each shipped driver, and its whole CPU use.

It needs tests/bench on PYTHONPATH. Run it with `make bench-drivers`.
"""

import tempfile
import time
from pathlib import Path

from commands import Json, children_cpu_s
from recipes import seeded
from ros2_robots import UR_JOINTS, Ur5e
from ros2_test import UR_GOAL, UR_TURN
from serial_test import TO_GOAL
from servo_buses import Leap, So101
from support import BIN, Drive, StandIn, export_of, landfall
from tables import heading, row
from unitree_robots import Go2


def trained_export(name: str, folder: Path) -> Path:
    run = seeded(BIN, BIN.parent / "recipes", name)
    landfall("export", run.path, "--out", folder / name)
    return folder / name


def measure(
    robot: StandIn, export: Path, driver: str, options: Json, folder: Path, *flags: str
) -> None:
    cpu_s, start_s = children_cpu_s(), time.monotonic()
    flags = "--allow-unverified", "--length-s=20", *flags
    summary = Drive(export, driver, options, folder / "log.csv", *flags).summary()
    share = (children_cpu_s() - cpu_s) / (time.monotonic() - start_s)
    robot.end()
    median, p99 = summary["cycle_ms"].values()
    row(f"`{driver}`", f"{median:.3f} ms", f"{p99:.3f} ms", f"{share:.0%}", summary["ending"])


def main(folder: Path) -> None:
    # The exports come first, because a running stand-in would take a core from the training.
    go2, ur5e, so101 = (
        trained_export(name, folder) for name in ["go2_walk", "ur5e_reach", "so101_reach"]
    )
    leap = export_of("leap_spin", "--set=budget.samples=1")
    heading(
        "driver",
        "median time of a control cycle",
        "99th percentile",
        "share of a core that the whole drive uses",
        "how the drive ended",
    )
    measure(StandIn(Go2), go2, "unitree", {"interface": "lo"}, folder)
    options = {"interface": "lo", "controller": "forward", "commands": "position"}
    options["joints"] = ",".join(UR_JOINTS)
    goal = "--command=" + ",".join(map(str, [*UR_GOAL, *UR_TURN]))
    measure(StandIn(Ur5e), ur5e, "ros2", options, folder, goal)
    files = {"calibration": folder / "calibration.json"}
    bus = StandIn(So101, folder=folder)
    measure(bus, so101, "feetech", files | {"port": bus.get("port")}, folder, TO_GOAL)
    bus = StandIn(Leap, folder=folder)
    measure(bus, leap, "dynamixel", files | {"port": bus.get("port"), "zero": 2048}, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
