"""Converts LeRobot data sets."""

import json
import math
import unittest

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from recordings import ConversionTest, simulate, write_data_set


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


if __name__ == "__main__":
    unittest.main()
