"""Converts bags that the rosbags library wrote."""

import contextlib
import math
import sqlite3
import sys
import unittest
from unittest import mock

from recordings import (
    START_NS,
    Bag,
    ConversionTest,
    simulate,
)

from landfall.recordings import BagOptions, convert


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


if __name__ == "__main__":
    unittest.main()
