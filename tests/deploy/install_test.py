"""Runs the main job from an installed Landfall: `make test-install` and `make test-package`.

It trains for LANDFALL_SAMPLES (20,000; 0 is the whole job) with LANDFALL_SEED (1).
"""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import CACHE, ROOT, run

COMPLETE = """
source "$1/share/bash-completion/completions/landfall"
COMP_WORDS=(landfall train go2_w) COMP_CWORD=2
_landfall
echo "${COMPREPLY[0]}"
"""


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.prefix = self.folder / "installed"

    def landfall(self, *words):
        return run(self.prefix / "bin/landfall", *words, cwd=self.folder, env={})

    def check_the_main_job(self):
        self.assertIn(os.environ["LANDFALL_COMMIT"][:12], self.landfall("--version"))
        self.assertEqual(run("bash", "-c", COMPLETE, "-", self.prefix), "go2_walk\n")
        for program in self.prefix.glob("bin/landfall*"):
            if program.read_bytes().startswith(b"\x7fELF"):
                self.assertNotIn(str(CACHE), run("ldd", program))
        self.landfall("train", "panda_lift_lumps", "--out=scans", "--set=budget.samples=1")
        settings = ["--set", f"seed={os.environ.get('LANDFALL_SEED', '1')}"]
        if samples := int(os.environ.get("LANDFALL_SAMPLES", "20000")):
            settings += ["--set", f"budget.samples={samples}"]
        trained = json.loads(self.landfall("train", "go2_walk", "--out=run", *settings, "--json"))
        judged = json.loads(self.landfall("eval", "run", "--episodes=500", "--json"))
        print(trained, judged, sep="\n")
        self.assertEqual(judged["weights_sha256"], trained["weights_sha256"])
        if not samples:
            self.assertGreaterEqual(judged["success_rate"], 0.9)

    def test_make_install(self):
        clone = self.folder / "clone"
        run("git", "clone", ROOT.as_uri(), clone)
        subprocess.run(["make", "install", f"PREFIX={self.prefix}"], cwd=clone, check=True)
        shutil.rmtree(clone)
        self.check_the_main_job()

    def test_conda_package(self):
        manager = shutil.which("micromamba") or next(CACHE.glob("micromamba-*"))
        channels = ["--channel", (CACHE / "channel").as_uri(), "--channel", "conda-forge"]
        run(manager, "create", "--yes", "--prefix", self.prefix, *channels, "landfall")
        self.check_the_main_job()


if __name__ == "__main__":
    unittest.main()
