"""Converts bags that rosbags wrote and data sets that PyArrow wrote, and uses the logs."""

import contextlib
import csv
import faulthandler
import io
import json
import math
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tomllib
import unittest
import warnings
from importlib.metadata import EntryPoint
from pathlib import Path
from unittest import mock

import mujoco
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import BIN, new_folder

from landfall.recordings import BagOptions, LeRobotOptions, convert

SCRIPTS = tomllib.loads(Path("pyproject.toml").read_text())["project"]["scripts"]
MAIN = EntryPoint("landfall-convert", SCRIPTS["landfall-convert"], "console_scripts").load()
START_NS = 1_700_000_000 * 10**9
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
POINT = "trajectory_msgs/JointTrajectoryPoint"
ARM = """<mujoco><compiler angle="radian"/><option timestep="0.001"/><worldbody><body>
  <joint name="elbow" axis="0 1 0" range="-2 2" actuatorfrcrange="-40 40" damping="{damping}"/>
  <inertial pos="0 0 -0.3" mass="1.2" diaginertia="0.01 0.01 0.01"/>
</body></worldbody></mujoco>"""


class Bag:
    """Writes a bag of the kind `ros1`, `mcap` or `sqlite3`. Times are in ms."""

    def __init__(self, folder, kind="mcap"):
        self.is_ros1 = kind == "ros1"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.ROS2_JAZZY)
        self.point = "desired" if self.is_ros1 else "reference"
        fields = f"std_msgs/Header header\nstring[] joint_names\n{POINT} {self.point}"
        self.store.register(get_types_from_msg(fields, CONTROLLER_STATE))
        self.path = folder / ("trial.bag" if self.is_ros1 else kind)
        if self.is_ros1:
            self.writer = rosbag1.Writer(self.path)
        else:
            plugin = rosbag2.StoragePlugin[kind.upper()]
            self.writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
        self.connections = {}

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def new(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, ms):
        stamp = self.new("builtin_interfaces/Time", *divmod(START_NS + ms * 10**6, 10**9))
        return self.new("std_msgs/Header", *[0] * self.is_ros1, stamp, "")

    def write(self, topic, ms, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialize = self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr
        self.writer.write(self.connections[topic], START_NS + ms * 10**6, serialize(message, kind))

    def joints(self, ms, names, position, velocity=(), effort=(), topic="/joint_states", late=0):
        values = (np.array(one, float) for one in (position, velocity, effort))
        message = self.new("sensor_msgs/JointState", self.header(ms), names, *values)
        self.write(topic, ms + late, message)

    def array(self, ms, values):
        layout = self.new("std_msgs/MultiArrayLayout", [], 0)
        message = self.new("std_msgs/Float64MultiArray", layout, np.array(values, float))
        self.write("/arm/commands", ms, message)

    def reference(self, ms, names, positions):
        zero = self.new("builtin_interfaces/Duration", 0, 0)
        point = self.new(POINT, np.array(positions, float), *[np.empty(0)] * 3, zero)
        message = self.store.types[CONTROLLER_STATE](self.header(ms), names, point)
        self.write("/arm/state", ms, message)

    def imu(self, ms, xyzw, spin, covariance=0.0):
        turn = self.new("geometry_msgs/Quaternion", *xyzw), np.full(9, covariance)
        vector = self.new("geometry_msgs/Vector3", *spin), np.zeros(9)
        self.write("/imu", ms, self.new("sensor_msgs/Imu", self.header(ms), *turn, *vector * 2))

    def twist(self, ms, linear, angular, stamped=False):
        parts = (self.new("geometry_msgs/Vector3", *one) for one in (linear, angular))
        message = self.new("geometry_msgs/Twist", *parts)
        if stamped:
            message = self.new("geometry_msgs/TwistStamped", self.header(ms), message)
        self.write("/cmd_vel", ms, message)


def write_data_set(folder, names, episodes, version="v3.0", fps=50):
    """Each episode is its states and its actions."""
    feature = {"dtype": "float32", "names": names if version == "v3.0" else {"motors": names}}
    features = {"observation.state": feature, "action": feature}
    info = {"codebase_version": version, "total_episodes": len(episodes), "features": features}
    for part in ("meta", "data/chunk-000"):
        (folder / part).mkdir(parents=True)
    (folder / "meta/info.json").write_text(json.dumps(info))
    row = pa.list_(pa.float32(), len(names) if version == "v3.0" else -1)
    tables = [
        pa.table(
            {
                "action": pa.array(actions, row),
                "observation.state": pa.array(states, row),
                "timestamp": np.arange(len(states), dtype=np.float32) / fps,
                "episode_index": [number] * len(states),
            }
        )
        for number, (states, actions) in enumerate(episodes)
    ]
    if version == "v3.0":
        pq.write_table(pa.concat_tables(tables), folder / "data/chunk-000/file-000.parquet")
    else:
        for number, table in enumerate(tables):
            pq.write_table(table, folder / f"data/chunk-000/episode_{number:06}.parquet")
    return folder


def simulate(damping, latency_ms):
    """Returns the elbow's target, which changes every 20 ms, and its position, for each ms."""
    model = mujoco.MjModel.from_xml_string(ARM.format(damping=damping))
    data = mujoco.MjData(model)
    times_s = np.arange(6000) // 20 * 0.02
    targets = 0.5 * np.sin(3 * times_s) + 0.2 * np.sin(11 * times_s)
    positions = []
    for ms in range(len(targets)):
        positions.append(data.qpos[0])
        data.qfrc_applied = 20 * (targets[max(0, ms - latency_ms)] - data.qpos) - 0.5 * data.qvel
        mujoco.mj_step(model, data)
    return targets, np.array(positions)


def mutated(contents, generator):
    """Cuts the file short, or changes a byte, a run of bytes, a word or a number in it."""
    # Most of an SQLite file is zeros that nothing reads.
    at = generator.choice([match.start() for match in re.finditer(rb"[^\0]", contents)])
    word = generator.choice(list(re.finditer(rb"[\w.]+", contents)))
    other = generator.choice(re.findall(rb"\w+", contents))
    extreme = generator.choice([b"-1", b"0", b"1e999", b"9" * 400, b"null", b"[]", b"{}"])
    run = generator.choice([b"\0", b"\x7f", b"\xff"]) * generator.choice([2, 4, 8])
    return generator.choice(
        [
            contents[:at],
            contents[:at] + generator.randbytes(1) + contents[at + 1 :],
            contents[:at] + run + contents[at + len(run) :],
            contents[: word.start()] + extreme + contents[word.end() :],
            # A binary file's offsets stay true only if its length does.
            contents[: word.start()]
            + other.ljust(len(word[0]))[: len(word[0])]
            + contents[word.end() :],
        ]
    )


class ConversionTest(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder(self)
        self.log = self.folder / "log.csv"

    def run_command(self, recording, *flags, status=0):
        words = ["landfall-convert", recording, "--out", self.log, "--json", *flags]
        with (
            mock.patch.object(sys, "argv", list(map(str, words))),
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            self.assertEqual(MAIN(), status, printed.getvalue())
        return json.loads(printed.getvalue())

    def assert_refused(self, pattern, recording, *flags):
        before = sorted(self.folder.iterdir())
        self.assertRegex(self.run_command(recording, *flags, status=2)["error"], pattern)
        self.assertEqual(sorted(self.folder.iterdir()), before)

    def assert_columns(self, expected, log=None, tolerance=1e-6):
        rows = list(csv.DictReader((log or self.log).read_text().splitlines()[1:]))
        for name, values in expected.items():
            cells = [float(row[name] or "nan") for row in rows]
            np.testing.assert_allclose(cells, np.array(values, float), atol=tolerance, err_msg=name)

    def landfall(self, command, experiment, *words):
        (self.folder / "arm.xml").write_text(ARM.format(damping=0))
        arm = {
            "robot": {"model": "arm.xml", "kp": 20, "kd": 0.5},
            "scene": {"ground": "none"},
            "physics": {"timestep_ms": 2},
            "control": {"rate_hz": 50},
        }
        (self.folder / "arm.yaml").write_text(yaml.safe_dump(arm | experiment))
        line = [BIN / "landfall", command, "arm.yaml", *words]
        return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)

    def assert_identified(self, damping, latency_ms):
        rig = {
            "randomizers": {"joint_damping": {"range": [0, 2]}, "latency_ms": {"range": [0, 40]}},
            "rig": {"starts": 1},
        }
        result = self.landfall("identify", rig, self.log, "--out", "fit.yaml", "--threads=1")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("warning", result.stderr)
        overlay = yaml.safe_load((self.folder / "fit.yaml").read_text())["randomizers"]
        fit = {entry["replaces"]: entry for entry in overlay.values()}
        self.assertAlmostEqual(np.mean(fit["joint_damping"]["range"]), damping, delta=0.05)
        self.assertAlmostEqual(np.mean(fit["latency_ms"]["range"]), latency_ms, delta=2)

    def assert_demonstrations_accepted(self):
        task = {
            "observations": {"actor": {"joint_pos": {}, "joint_vel": {}}},
            "rewards": {"alive": {"weight": 1}},
            "demonstrations": {"logs": self.log.name},
        }
        result = self.landfall("check", task)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        # This shows that `check` does read the logs.
        result = self.landfall("check", task | {"control": {"rate_hz": 500}})
        self.assertIn("episode_000000.csv has a row every", result.stderr)


class BagTest(ConversionTest):
    def small_bag(self, names=("a", "b")):
        with Bag(self.folder) as bag:
            bag.joints(0, list(names), [1, 2])
            bag.array(1, [3, 4])
        return bag.path

    def test_every_format_gives_each_signal_at_its_own_time(self):
        for kind in ("ros1", "mcap", "sqlite3"):
            with self.subTest(kind):
                with Bag(self.folder, kind) as bag:
                    bag.joints(0, ["hip", "knee"], [1, 2], [3, 4], [5, math.nan])
                    bag.array(3, [0.7, 0.8])
                    bag.imu(3, [0.1, 0.3, 0.3, 0.9], [6, 7, 8])
                    bag.twist(3, [0.5, -0.25, 9], [9, 9, 1.5])
                    bag.joints(8, ["knee", "hip"], [2.5, 1.5], late=2)
                flags = "--target-joints=knee,hip", "--rename=hip=thigh"
                summary = self.run_command(bag.path, *flags)
                self.assertEqual(summary["sources"]["clock"], "bag")
                self.assertNotIn("joint_torque.knee", summary["columns"])
                middle = {"target.knee": 0.7, "target.thigh": 0.8, "base_ang_vel.2": 8}
                middle |= {"base_quat.0": 0.9, "base_quat.1": 0.1}
                middle |= {"command.0": 0.5, "command.1": -0.25, "command.2": 1.5}
                self.assert_columns({name: [None, value, None] for name, value in middle.items()})
                self.assert_columns(
                    {
                        "time_s": [0, 0.003, 0.01],
                        "joint_pos.thigh": [1, None, 1.5],
                        "joint_pos.knee": [2, None, 2.5],
                        "joint_vel.knee": [4, None, None],
                        "joint_torque.thigh": [5, None, None],
                    }
                )

    def test_controller_reference_is_the_target_on_the_headers_clock(self):
        for kind in ("ros1", "mcap"):
            with self.subTest(kind):
                with Bag(self.folder, kind) as bag:
                    bag.joints(0, ["a", "b"], [1, 2], late=7)
                    bag.reference(4, ["b", "a"], [3, 4])
                    bag.twist(4, [1, 0, 0], [0, 0, 2], stamped=True)
                    bag.imu(4, [0, 0, 0, 1], [1, 2, 3], covariance=-1.0)
                self.assertNotIn("base_quat.0", convert(bag.path, self.log).columns)
                self.assert_columns(
                    {"time_s": [0, 0.004], "target.a": [None, 4], "command.2": [None, 2]}
                )

    def test_publishers_of_different_joints_are_joined(self):
        with Bag(self.folder) as bag:
            bag.joints(0, ["finger"], [7])
            for ms in (1, 11, 21):
                bag.joints(ms, ["a", "b"], [ms, -ms])
            bag.joints(15, ["finger"], [8])
            bag.joints(1, ["a", "b"], [], [0.1, 0.2], topic="/goal")
            bag.joints(11, ["finger"], [], [0.3], topic="/goal")
        self.assert_refused("--joint-states must name one of '/goal' .*'/joint_states'", bag.path)
        self.assert_refused("--target-field", bag.path, "--targets=/goal")
        convert(bag.path, self.log, BagOptions(targets="/goal", target_field="velocity"))
        self.assert_columns(
            {
                "joint_pos.a": [1, 11, 21],
                "joint_pos.finger": [7, 7, 8],
                "target.b": [0.2, 0.2, None],
                "target.finger": [None, 0.3, None],
            }
        )
        summary = self.run_command(
            bag.path, "--targets=/goal", "--target-field=velocity", "--joints=b"
        )
        self.assertEqual(summary["columns"], ["time_s", "joint_pos.b", "target.b"])

    def test_stamps_from_two_clocks_give_way_to_the_bags(self):
        with Bag(self.folder) as bag:
            bag.joints(0, ["a"], [1], late=5000)
            bag.reference(5002, ["a"], [2])
        self.assertIn("5.000 s apart", self.run_command(bag.path)["warnings"][0])
        self.assert_columns({"time_s": [0, 0.002]})
        self.run_command(bag.path, "--clock=header")
        self.assert_columns({"time_s": [0, 5.002]})

    def test_bag_without_definitions_is_read_with_the_standard_types(self):
        with Bag(self.folder, "sqlite3") as bag:
            bag.joints(0, ["a"], [1])
            bag.array(0, [2])
            bag.reference(0, ["a"], [3])
        (file,) = bag.path.glob("*.db3")
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.executescript("DROP TABLE message_definitions; DROP TABLE schema")
        self.assert_refused("does not define control_msgs", file, "--targets=/arm/state")
        self.run_command(file, "--targets=/arm/commands", "--target-joints=a")
        self.assert_columns({"joint_pos.a": [1], "target.a": [2]})

    def test_bad_options_are_refused(self):
        bag, order = self.small_bag(), "--target-joints=a,b"
        for pattern, *flags in (
            ("mcap: '/arm/commands' at 0.001 s: .*--target-joints must list",),
            ("2 values, and it lists 'a'", "--target-joints=a"),
            ("names 'c', but the joints are 'a', 'b'", "--target-joints=a,c"),
            ("only once", "--target-joints=a,a"),
            ("'/arm/commands' has no stamps", order, "--clock=header"),
            ("'wall'; it must be one of 'header', 'bag'", order, "--clock=wall"),
            ("--imu is '/imu'", order, "--imu=/imu"),
            ("--rename names 'c'", order, "--rename=c=d"),
            ("two columns", order, "--rename=a=B"),
            ("is a ROS bag", "--units=si"),
            ("unrecognized", "--bogus"),
        ):
            with self.subTest(flags):
                self.assert_refused(pattern, bag, *flags)

    def test_damaged_bags_are_refused(self):
        (file,) = self.small_bag().glob("*.mcap")
        for name in ("cut.mcap", "cut.bag", "cut.db3"):
            (self.folder / name).write_bytes(file.read_bytes()[:-100])
            self.assert_refused(f"{name}: the bag cannot be read", self.folder / name)
        self.assert_refused("must be a .bag", self.folder)
        self.assert_refused("no such file", self.folder / "absent.bag")

    def test_altered_definitions_and_times_are_refused(self):
        (file,) = self.small_bag().glob("*.mcap")
        whole = file.read_bytes()
        late = (START_NS + 10**6).to_bytes(8, "little")
        for pattern, old, new in (
            ("lacks a standard field", b"float64[] effort", b"float64[] effurt"),
            ("out of range", late, late[:-1] + b"\xf0"),
        ):
            with self.subTest(new):
                self.assertIn(old, whole)
                file.write_bytes(whole.replace(old, new))
                self.assert_refused(pattern, file, "--target-joints=a,b")

    def test_only_an_unchanged_log_is_replaced(self):
        words = self.small_bag(), "--target-joints=a,b"
        self.assertFalse(self.run_command(*words)["replaced"])
        self.assertTrue(self.run_command(*words)["replaced"])
        edited = self.log.read_text() + "# outcome: success\n"
        self.log.write_text(edited)
        self.assert_refused("log.csv exists", *words)
        self.assert_refused("new or empty folder", *words, "--demonstrations")
        self.assertEqual(self.log.read_text(), edited)

    def test_names_stay_text(self):
        names = ["=1+1", 'x;=2,"y"\n=3']
        convert(self.small_bag(names), self.log, BagOptions(target_joints=names))
        self.assert_columns({"joint_pos.=1+1": [1, None], 'target.x;=2,"y" =3': [None, 4]})

    def test_missing_extra_is_named(self):
        bag = self.small_bag()
        with mock.patch.dict(sys.modules, rosbags=None):
            self.assert_refused(r"needs rosbags.*\[recordings\]", bag)

    def test_identify_and_training_accept_the_logs(self):
        targets, positions = simulate(damping=0.6, latency_ms=12)
        with Bag(self.folder) as bag:
            for ms in range(len(targets)):
                if ms % 20 == 0:
                    bag.array(ms, [targets[ms]])
                if ms % 10 == 7:
                    bag.joints(ms, ["j1"], [positions[ms]])
        words = bag.path, "--target-joints=j1", "--rename=j1=elbow"
        self.run_command(*words)
        self.assert_identified(damping=0.6, latency_ms=12)
        self.log = self.folder / "teleop"
        self.run_command(*words, "--demonstrations")
        held = {"target.elbow": targets[7::10], "joint_pos.elbow": positions[7::10]}
        self.assert_columns(held, self.log / "episode_000000.csv")
        self.assert_demonstrations_accepted()


class LeRobotTest(ConversionTest):
    UNITS = "--units=normalized,gripper=percent"

    def data_set(self, version="v3.0"):
        episodes = [
            ([[-100, 0, 9], [50, 100, 9]], [[0, 50, 9], [130, 25, 9]]),
            ([[0, 75, 9]], [[-50, 0, 9]]),
        ]
        names = ["shoulder_pan.pos", "gripper.pos", "x.vel"]
        return write_data_set(self.folder / version, names, episodes, version)

    def calibration(self, drive_mode=0):
        """The shoulder's range is half a turn, and the gripper's is a quarter."""
        joints = {
            "shoulder_pan": {"range_min": 1000, "range_max": 3048, "drive_mode": 0},
            "gripper": {"range_min": 2000, "range_max": 3024, "drive_mode": drive_mode},
        }
        (self.folder / "follower.json").write_text(json.dumps(joints))
        return f"--calibration={self.folder / 'follower.json'}"

    def test_both_layouts_give_angles_from_the_middle_of_the_range(self):
        for version in ("v3.0", "v2.1"):
            with self.subTest(version):
                summary = self.run_command(self.data_set(version), self.UNITS, self.calibration())
                self.assertIn("'x.vel'", summary["warnings"][0])
                self.assert_columns(
                    {
                        "episode": [0, 0, 1],
                        "time_s": [0, 0.02, 0],
                        "joint_pos.shoulder_pan": np.radians([-90, 45, 0]),
                        "target.shoulder_pan": np.radians([0, 90, -45]),
                        "joint_pos.gripper": np.radians([-45, 45, 22.5]),
                        "target.gripper": np.radians([0, -22.5, -45]),
                    }
                )

    def test_zero_and_drive_mode_follow_the_servos_counts(self):
        words = self.data_set(), self.UNITS, self.calibration(drive_mode=1), "--zero=gripper=2000"
        self.assert_refused("--servos", *words)
        for servos, degrees in (("dynamixel", [0, 90, 67.5]), ("feetech", [-90, 0, -22.5])):
            self.run_command(*words, "--servos", servos)
            self.assert_columns({"joint_pos.gripper": np.radians(degrees)})

    def test_degrees_go_through_counts_only_with_a_calibration(self):
        words = self.data_set(), "--units=degrees,gripper=si"
        self.run_command(*words)
        self.assert_columns({"target.shoulder_pan": np.radians([0, 130, -50])})
        self.assert_columns({"joint_pos.gripper": [0, 100, 75]})
        self.run_command(*words, self.calibration(), "--zero=shoulder_pan=1000")
        counts = np.array([-1137.5, 568.75, 0]) + 1024
        self.assert_columns({"joint_pos.shoulder_pan": counts * math.pi / 2048})

    def test_units_are_never_guessed(self):
        folder, calibration = self.data_set(), self.calibration()
        for pattern, *flags in (
            ("--units gives none for 'shoulder_pan'",),
            ("--units gives none for 'gripper'", "--units=degrees"),
            ("needs --calibration", self.UNITS),
            ("is at -100, .* from 0 to 100", "--units=percent,gripper=percent", calibration),
            ("--units names 'wrist'", self.UNITS, "--units=wrist=si"),
            ("from 0 to 4095", self.UNITS, calibration, "--zero=gripper=nan"),
            ("absent.json cannot be read", self.UNITS, "--calibration=absent.json"),
        ):
            with self.subTest(flags):
                self.assert_refused(pattern, folder, *flags)

    def test_calibration_beyond_any_servo_is_refused(self):
        words = self.data_set(), self.UNITS, self.calibration()
        file = self.folder / "follower.json"
        file.write_text(file.read_text().replace("3048", "9" * 400))
        self.assert_refused("of at most 32 bits", *words)

    def test_damaged_data_sets_are_refused(self):
        words = self.data_set("v2.1"), "--units=si,gripper=si"
        first, last = sorted(words[0].glob("data/*/*"))
        table = pq.read_table(first)
        for pattern, damaged in (
            ("timestamps must rise", table),
            ("episode_000001.parquet: it lacks 'action'", table.drop_columns("action")),
            ("have 1, 3 values", table.set_column(0, "action", pa.array([[1], [1, 2, 3]]))),
        ):
            pq.write_table(damaged, last)
            self.assert_refused(pattern, *words)
        last.write_text("not Parquet")
        self.assert_refused("episode_000001.parquet", *words)
        last.unlink()
        self.assertIn("counts 2 episodes", self.run_command(*words)["warnings"][-1])
        first.unlink()
        self.assert_refused("no rows", *words)

    def test_identify_and_training_accept_the_logs(self):
        targets, positions = (one[::20, None] for one in simulate(damping=0.6, latency_ms=12))
        halves = [
            (np.degrees(positions[rows]).tolist(), np.degrees(targets[rows]).tolist())
            for rows in (slice(150), slice(150, None))
        ]
        words = write_data_set(self.folder / "set", ["elbow.pos"], halves), "--units=degrees"
        self.run_command(*words)
        self.assert_identified(damping=0.6, latency_ms=12)
        self.log = self.folder / "teleop"
        self.run_command(*words, "--demonstrations")
        speeds = [0, *np.diff(positions[150:, 0]) * 50]
        log = self.log / "episode_000001.csv"
        self.assert_columns({"joint_vel.elbow": speeds}, log, tolerance=1e-4)
        self.assert_demonstrations_accepted()


class MutationTest(ConversionTest):
    """A damaged recording gives a log or a ValueError that names it, with no Python warning."""

    MUTATIONS = 60

    def assert_survives(self, recording, files, options):
        convert(recording, self.log, options)
        self.enterContext(warnings.catch_warnings(action="error", category=RuntimeWarning))
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        for file in files:
            whole = file.read_bytes()
            for seed in range(self.MUTATIONS):
                file.write_bytes(mutated(whole, random.Random(f"{file.name} {seed}")))
                out = self.folder / "out" / "converted"
                out.parent.mkdir()
                # This ends even a hang inside a library, which no signal's handler could.
                faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)
                with self.subTest(file=file.name, seed=seed):
                    try:
                        convert(recording, out, options, demonstrations=seed % 2 == 1)
                    except ValueError as error:
                        self.assertIn(str(recording), str(error))
                        self.assertEqual(list(out.parent.iterdir()), [])
                shutil.rmtree(out.parent)
            file.write_bytes(whole)

    def test_bags(self):
        for kind in ("ros1", "mcap", "sqlite3"):
            with Bag(self.folder, kind) as bag:
                for ms in range(0, 30, 10):
                    bag.joints(ms, ["a", "b"], [ms, 2], effort=[3, 4])
                    bag.reference(ms, ["b", "a"], [5, 6])
                    bag.imu(ms, [0, 0, 0, 1], [1, 2, 3])
                    bag.twist(ms, [1, 0, 0], [0, 0, 2], stamped=True)
            files = [bag.path] if bag.is_ros1 else sorted(bag.path.iterdir())
            self.assert_survives(bag.path, files, BagOptions())

    def test_data_sets(self):
        calibration = self.folder / "follower.json"
        entry = {"range_min": 1000, "range_max": 3048, "drive_mode": 0}
        calibration.write_text(json.dumps({"a": entry}))
        options = LeRobotOptions(units={"a": "normalized", "b": "si"}, calibration=str(calibration))
        episodes = [([[1, 2], [3, 4]], [[5, 6], [7, 8]])] * 2
        for version in ("v3.0", "v2.1"):
            folder = write_data_set(self.folder / version, ["a.pos", "b.pos"], episodes, version)
            files = [calibration, folder / "meta/info.json", *sorted(folder.glob("data/*/*"))]
            self.assert_survives(folder, files, options)


if __name__ == "__main__":
    unittest.main()
