"""Reads motion clips as NumPy writes them, and plays them from the export in ONNX Runtime."""

import json
import subprocess
import unittest
from pathlib import Path

import numpy as np
import onnxruntime
from support import BIN, new_folder, random_export

CONFIG = "configs/g1_track.yaml"
CLIP = "configs/motions/g1_squat_and_wave.csv"


class MotionTest(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder(self)
        with Path(CLIP).open() as file:
            self.names = file.readline().strip().split(",")
        self.rows = np.loadtxt(CLIP, delimiter=",", skiprows=1)

    def check_plays(self, *overrides):
        """With actions that move nothing, the targets are the clip's next pose."""
        folder = new_folder(self)
        random_export(folder, CONFIG, "control.action_scale=1e-9", "motion.blend_s=0", *overrides)
        policy = json.loads((folder / "export/policy.json").read_text())
        self.assertAlmostEqual(policy["motion_length_s"], 6)
        session = onnxruntime.InferenceSession(folder / "export/policy.onnx")
        feed = {k: np.zeros((1, v["size"]), np.float32) for k, v in policy["inputs"].items()}
        feed["base_quat"][0, 0] = 1
        columns = self.rows[:, [self.names.index(joint) for joint in policy["joints"]]].T
        for step in range(1, 320):
            targets, feed["state"] = session.run(["joint_target", "next_state"], feed)
            wanted = [np.interp(0.02 * step, self.rows[:, 0], column) for column in columns]
            np.testing.assert_allclose(targets[0], wanted, atol=2e-4)

    def test_csv(self):
        self.check_plays()

    def test_npz_by_name(self):
        np.savez_compressed(
            self.folder / "clip.npz",
            fps=np.array([20]),
            base_pos=self.rows[:, 1:4].astype(np.float32),
            base_quat_xyzw=self.rows[:, [5, 6, 7, 4]],
            joint_pos=np.asfortranarray(self.rows[:, :7:-1]),
            joint_names=np.array(self.names[:7:-1]),
            unrelated=np.array([{}]),
        )
        self.check_plays(f"motion.file={self.folder}/clip.npz")

    def test_npz_in_a_stated_order(self):
        bodies = np.stack([self.rows[:, 1:8], np.ones((len(self.rows), 7))], axis=1)
        np.savez(self.folder / "clip.npz", fps=20.0, dof=self.rows[:, 8:], poses=bodies)
        self.check_plays(
            f"motion.file={self.folder}/clip.npz",
            "motion.arrays=[poses, dof]",
            f"motion.columns=[base_pos, base_quat_wxyz, {', '.join(self.names[8:])}]",
        )

    def test_names_what_is_wrong_with_an_npz_file(self):
        path = self.folder / "clip.npz"

        def refusal(*flags):
            command = [BIN / "landfall", "check", CONFIG, f"--set=motion.file={path}"]
            result = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 2)
            return result.stderr

        swapped = np.array(self.names[:7:-1])
        np.savez(path, joint_pos=self.rows[:, 8:], joint_names=swapped)
        stated = "--set=motion={arrays: [joint_pos], columns: [joints]}"
        self.assertIn("in 'joint_names' where motion.columns has", refusal(stated))
        joints, names = self.rows[:, 8:], np.array(self.names[8:])
        for arrays, words in (
            ({"joint_pos": joints}, "no array 'joint_names'"),
            ({"dof": joints}, "has the arrays dof; say what they hold"),
            ({"joint_pos": joints, "joint_names": names.astype(object)}, "not as an object"),
            ({"joint_pos": joints, "joint_names": names[1:]}, "29 columns in 'joint_pos', not 28"),
            ({"joint_pos": joints * np.nan, "joint_names": names}, "not a finite number"),
            ({"base_pos": joints[1:, :3], "time_s": self.rows[:, 0]}, "121 rows in 'time_s'"),
        ):
            np.savez(path, **arrays)
            self.assertIn(words, refusal())
        path.write_bytes(path.read_bytes()[:-30])
        self.assertIn("damaged or truncated", refusal())
