"""Tests scripts/create_env.sh with stand-ins for the package managers and the download server."""

import functools
import hashlib
import http.server
import shutil
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "create_env.sh"
TOOLS = "bash basename chmod curl dirname mkdir mv rm sha256sum touch uname wget".split()  # noqa: SIM905
MANAGER = b'#!/bin/sh\necho "${0##*/} $*" >> "$LOG"\nmkdir -p "$PREFIX/conda-meta"\nexit $STATUS\n'


class CreateEnvTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.prefix = self.root / "cache" / "env"
        self.bin = self.root / "bin"
        self.bin.mkdir()
        for tool in TOOLS:
            if found := shutil.which(tool):
                (self.bin / tool).symlink_to(found)
        (self.root / "download").write_bytes(MANAGER)
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.root)
        self.server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.shutdown)

    def create(self, file="download", content=MANAGER, status=0):
        variables = {
            "PATH": str(self.bin),
            "LOG": str(self.root / "log"),
            "PREFIX": str(self.prefix),
            "STATUS": str(status),
            "LANDFALL_MICROMAMBA_URL": f"http://127.0.0.1:{self.server.server_port}/{file}",
            "LANDFALL_MICROMAMBA_SHA256": hashlib.sha256(content).hexdigest(),
        }
        command = [SCRIPT, "spec.yml", self.prefix]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    def calls(self):
        log = self.root / "log"
        return log.read_text().splitlines() if log.exists() else []

    def test_downloads_micromamba_and_creates_the_environment_once(self):
        self.assertEqual(self.create().returncode, 0)
        self.assertEqual(self.create().returncode, 0)
        (call,) = self.calls()
        self.assertRegex(call, f"^micromamba-.* create .*--prefix {self.prefix} --file spec.yml$")

    def test_never_runs_or_keeps_a_download_with_another_checksum(self):
        result = self.create(content=b"something else")
        self.assertEqual(result.returncode, 1)
        self.assertIn("checksum", result.stderr)
        self.assertEqual(self.calls(), [])
        self.assertEqual(list(self.prefix.parent.iterdir()), [])

    def test_reports_a_failed_download(self):
        self.assertIn("cannot download", self.create(file="missing").stderr)

    def test_prefers_a_manager_on_the_path(self):
        (self.bin / "conda").write_bytes(MANAGER)
        (self.bin / "conda").chmod(0o755)
        self.assertEqual(self.create(file="missing").returncode, 0)
        self.assertRegex(self.calls()[0], "^conda env create ")

    def test_tries_again_after_an_attempt_that_failed(self):
        self.assertEqual(self.create(status=3).returncode, 3)
        self.assertEqual(self.create().returncode, 0)
        self.assertEqual(len(self.calls()), 2)


if __name__ == "__main__":
    unittest.main()
