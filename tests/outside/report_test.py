"""Opens the reports in Chromium, and the videos in FFmpeg and Pillow."""

import json
import shutil
import subprocess
import unittest

import av
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from support import BIN, new_folder, output

NAME = """<img src=x onerror="document.title='run'"></title><script>alert(1)</script> & co"""


@unittest.skipUnless(shutil.which("chromium"), "the system lacks chromium")
class ReportTest(unittest.TestCase):
    def open(self, file):
        playwright = self.enterContext(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        self.addCleanup(browser.close)
        page = browser.new_context(offline=True, viewport={"width": 420, "height": 800}).new_page()
        self.requests, self.complaints = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", lambda message: self.complaints.append(message.text))
        page.goto(file.as_uri())
        return page

    def test_the_reports_stand_alone_and_keep_markup_as_text(self):
        run = new_folder(self) / "run"
        train = ["train", "tests/data/cartpole.yaml", "--out", run, "--json"]
        named = ["--set", f"name={json.dumps(NAME)}"]
        summary = json.loads(output(BIN / "landfall", *train, *named, stderr=subprocess.DEVNULL))
        gate = [BIN / "landfall", "gate", run, "--json", "--set", "gate.min_success_rate=1"]
        judged = subprocess.run([*gate, "--set", "gate.draws=20"], capture_output=True, check=False)
        verdict = json.loads(judged.stdout)
        self.assertEqual(judged.returncode, 0 if verdict["passed"] else 1)

        page = self.open(run / "gate.html")
        self.assertEqual(page.title(), f"Release gate: {NAME}")
        self.assertEqual(page.inner_text("h1"), f"Release gate: {NAME}")
        self.assertEqual(page.locator("img, script").count(), 0)
        self.assertEqual(page.inner_text("#weights"), summary["weights_sha256"])
        self.assertIn("Passed" if verdict["passed"] else "Failed", page.inner_text("#verdict"))
        self.assertIn("gate.draws: 20, not 100", page.inner_text("#verdict"))
        text = page.inner_text("body")
        for check in verdict["checks"]:
            self.assertIn(check["message"], text)
        for words in ("no safety certificate", "Collapse curves", "Two engines", "Not randomized"):
            self.assertIn(words, text)
        self.assertGreater(page.locator("svg polyline").count(), 8)
        self.assertNotIn("nan", page.inner_html("body"))
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 420)

        page.goto((run / "training.html").as_uri())
        self.assertEqual(page.inner_text("h1"), f"Training: {NAME}")
        self.assertIn("tilt", page.locator("figcaption").all_inner_texts())
        self.assertEqual((len(self.requests), self.complaints), (2, []))


class VideoTest(unittest.TestCase):
    def test_both_formats_decode_to_the_same_moving_picture(self):
        folder = new_folder(self)
        output(
            BIN / "landfall-record", folder / "run", "configs/go2_walk.yaml", "terminations=null"
        )
        for name in ("a.mp4", "a.gif"):
            play = ["play", folder / "run", "--out", folder / name, "--length-s", "2"]
            output(BIN / "landfall", *play, "--width", "322", env={}, stderr=subprocess.DEVNULL)

        with av.open(folder / "a.mp4") as video:
            self.assertEqual(video.duration, 2_000_000)
            frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode()]
        self.assertEqual((len(frames), frames[0].shape), (50, (180, 322, 3)))
        self.assertGreater(np.abs(frames[49] - frames[0]).mean(), 3)
        with Image.open(folder / "a.gif") as gif:
            self.assertEqual((gif.n_frames, gif.info["duration"], gif.info["loop"]), (50, 40, 0))
            gif.seek(49)
            self.assertLess(np.abs(np.array(gif.convert("RGB")) - frames[49]).mean(), 3)
