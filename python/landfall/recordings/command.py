"""The program `landfall-convert`."""

import argparse
import dataclasses
import json
import sys
from typing import Any, NoReturn

from landfall.recordings.conversion import Summary, convert
from landfall.recordings.options import OTHER_JOINTS, BagOptions, LeRobotOptions

_EXIT_FAILED = 1
_EXIT_BAD_INPUT = 2
_EXAMPLES = """examples:
  landfall-convert trial.bag --out trial.csv --target-joints shoulder,elbow
  landfall-convert so101_pick --out teleop --demonstrations \\
      --units normalized,gripper=percent --calibration follower.json"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see --help")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _parse() -> argparse.Namespace:
    parser = _Parser(
        prog="landfall-convert",
        description="Convert a ROS bag or a LeRobot data set to a log.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names: dict[str, Any] = {"type": _names, "action": "extend"}
    add = parser.add_argument
    add("recording", help="a .bag, .mcap or .db3 file, or the folder of a bag or a data set")
    add("--out", required=True, metavar="LOG.csv", help="the log, or the demonstrations' folder")
    add("--demonstrations", action="store_true", help="write a log for each episode, to train on")
    add("--joints", **names, metavar="JOINT,...", help="keep only these joints")
    add("--rename", **names, metavar="OLD=NEW,...", help="give joints the model's names")
    add("--json", action="store_true", help="print the summary as JSON")
    add = parser.add_argument_group("ROS bags", "A topic is chosen if only one fits.").add_argument
    add("--joint-states", metavar="TOPIC", help="the measured JointState")
    add("--targets", metavar="TOPIC", help="a Float64MultiArray, JointState or controller state")
    add("--target-joints", **names, metavar="JOINT,...", help="the order of a Float64MultiArray")
    add("--target-field", metavar="FIELD", help="position (the default), velocity or effort")
    add("--imu", metavar="TOPIC", help="the base's Imu, or none")
    add("--command", metavar="TOPIC", help="a Twist or TwistStamped, or none")
    add("--clock", help="header or bag; by default, header if all topics have sound stamps")
    add = parser.add_argument_group("LeRobot data sets").add_argument
    units = "required: si, degrees, normalized (-100 to 100) or percent (0 to 100)"
    add("--units", **names, metavar="[JOINT=]UNIT,...", help=units)
    add("--calibration", metavar="FILE", help="LeRobot's calibration of the follower")
    add("--zero", **names, metavar="JOINT=COUNTS,...", help="by default, the middle of the range")
    add("--servos", help="feetech or dynamixel, if a joint has the drive_mode 1")
    return parser.parse_args()


def _pairs(flag: str, items: list[str], bare_key: str = "") -> dict[str, str]:
    pairs = {}
    for item in items:
        key, _, value = (part.strip() for part in item.rpartition("="))
        key = key or bare_key
        if not key or not value or key in pairs:
            raise ValueError(f"{flag} has {item!r}; it must have JOINT=VALUE, once for a joint")
        pairs[key] = value
    return pairs


def _counts(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"--zero has {text!r}; it must be a count from 0 to 4095") from None


def _options(arguments: argparse.Namespace) -> BagOptions | LeRobotOptions | None:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    bag, lerobot = (
        {field.name: given[field.name] for field in dataclasses.fields(kind) if field.name in given}
        for kind in (BagOptions, LeRobotOptions)
    )
    if bag and lerobot:
        one, other = (f"--{next(iter(keys)).replace('_', '-')}" for keys in (bag, lerobot))
        raise ValueError(f"{one} is for a bag and {other} for a LeRobot data set; drop one of them")
    if not lerobot:
        return BagOptions(**bag) if bag else None
    zero = _pairs("--zero", arguments.zero or [])
    lerobot["zero"] = {joint: _counts(text) for joint, text in zero.items()}
    lerobot["units"] = _pairs("--units", arguments.units or [], OTHER_JOINTS)
    return LeRobotOptions(**lerobot)


def _print(summary: Summary) -> None:
    for name, source in summary.sources.items():
        print(f"{name}: {source}")
    episodes = f"{summary.episodes:,} episode{'' if summary.episodes == 1 else 's'}"
    verb = "replaced" if summary.replaced else "wrote"
    print(f"{verb} {summary.out}: {summary.rows:,} rows in {episodes}")


def main() -> int:
    """Returns the exit status."""
    try:
        arguments = _parse()
        summary = convert(
            arguments.recording,
            arguments.out,
            _options(arguments),
            joints=arguments.joints or (),
            rename=_pairs("--rename", arguments.rename or []),
            demonstrations=arguments.demonstrations,
        )
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        return _EXIT_BAD_INPUT if isinstance(error, ValueError | PermissionError) else _EXIT_FAILED
    for warning in summary.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(summary)))
    else:
        _print(summary)
    return 0
