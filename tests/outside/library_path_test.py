"""Checks where the built programs look for their libraries."""

import subprocess
import unittest

from support import BIN, new_folder


class LibraryPathTest(unittest.TestCase):
    def test_no_program_loads_a_library_from_the_current_folder(self):
        folder = new_folder(self)
        for name in "libstdc++.so.6", "libm.so.6", "libc.so.6":
            (folder / name).write_text("a downloaded robot's folder may hold anything")
        for name in "landfall", "landfall-learner", "landfall-worker", "landfall-drive":
            with self.subTest(name):
                done = subprocess.run(
                    [BIN / name, "--version"], cwd=folder, capture_output=True, check=False
                )
                self.assertEqual(done.returncode, 0, done.stderr)
