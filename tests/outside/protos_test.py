"""Holds the .proto files to those of every release, with buf."""

import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import new_folder

BUF = Path(sys.executable).with_name("buf")
# Names are kept as well as numbers, since they are the keys of YAML and JSON.
RULES = json.dumps({"version": "v2", "breaking": {"use": ["PACKAGE"]}})
# CHANGELOG.md has the upgrade steps. The bytes that an earlier client sends mean what they did.
INTENDED = (
    r'"ground" on message "Scene".*default value from "plane"'
    r'|"shape" on message "SceneObject".*default value from "box"'
    r'|"logs" on message "Demonstrations".*to "repeated"'
)
RELEASES = sorted(Path("tests/data/releases").resolve().glob("*/protos.binpb"))


class ProtosTest(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder(self)
        shutil.copytree("proto", self.folder / "proto")

    def breaks(self, release):
        command = [BUF, "breaking", "--exclude-imports", "--config", RULES, "--against", release]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False
        )
        return result.returncode, result.stdout + result.stderr

    def test_no_release_is_broken(self):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            status, text = self.breaks(release)
            found = text.splitlines()
            self.assertEqual(status, 100 if found else 0, text)
            self.assertEqual([line for line in found if not re.search(INTENDED, line)], [])

    def test_a_renamed_key_would_be_noticed(self):
        file = self.folder / "proto/report.proto"
        file.write_text(file.read_text().replace("wall_seconds", "wall_s"))
        self.assertIn('"wall_seconds" to "wall_s"', self.breaks(RELEASES[0])[1])
