"""Builders of recordings, and what the tests of `landfall-convert` share."""

import contextlib
import csv
import io
import json
import re
import subprocess
import sys
import tomllib
import unittest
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
