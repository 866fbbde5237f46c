"""Converts recordings with seeded damage."""

import faulthandler
import json
import random
import shutil
import sys
import unittest
import warnings

from recordings import Bag, ConversionTest, mutated, write_data_set

from landfall.recordings import BagOptions, LeRobotOptions, convert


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
