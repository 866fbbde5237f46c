"""Opens `landfall view` in Chromium, and uses it as a person would."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

import numpy as np
import websockets.exceptions
import websockets.sync.client
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import BIN, CARTPOLE, new_folder, output, random_export, start, start_learner

import landfall

PATIENCE_MS = 120_000
WITH_THE_VIEWER = os.environ | {
    "PATH": f"{Path(landfall.__file__).parents[1] / 'bin'}:{os.environ['PATH']}"
}
# The scene, without the controls on its right.
SCENE = {"x": 0, "y": 0, "width": 400, "height": 500}


def orange_pixels(picture):
    red, green, blue = np.moveaxis(picture, 2, 0)
    return ((red > green + 15) & (green > blue + 15)).sum()


@unittest.skipUnless(shutil.which("chromium"), "the system lacks chromium")
class ViewerTest(unittest.TestCase):
    def view(self, *words):
        """Starts the viewer and opens its page. Anything that is not on this machine is refused."""
        command = [BIN / "landfall", "view", *words, "--json"]
        self.viewer = start(self, *command, stdout=subprocess.PIPE, env=WITH_THE_VIEWER)
        self.address = json.loads(self.viewer.stdout.readline())["address"]
        self.assertRegex(self.address, r"^http://127\.0\.0\.1:\d+$")
        playwright = self.enterContext(sync_playwright())
        software = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=software
        )
        self.addCleanup(browser.close)
        self.page = browser.new_page(viewport={"width": 800, "height": 500})
        self.outside = []
        self.page.route(
            lambda url: not url.startswith((self.address, "blob:", "data:")),
            lambda route: (self.outside.append(route.request.url), route.abort()),
        )
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.goto(self.address)
        self.status = self.page.locator("#status")
        self.status.wait_for()
        # viser warns of software rendering, in a box that lies over the scene.
        self.page.add_style_tag(content=".mantine-Notification-root { display: none }")

    def shows(self, text):
        expect(self.status).to_contain_text(text, timeout=PATIENCE_MS)

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.status.inner_text())
            self.page.wait_for_timeout(100)

    def scene(self):
        return np.array(
            Image.open(io.BytesIO(self.page.screenshot(clip=SCENE))).convert("RGB"), int
        )

    def test_an_experiment_is_drawn_and_keeps_markup_as_text(self):
        name = "<img src=x onerror=alert(1)> & co"
        cube = (
            "{name: cube, size_m: [0.2, 0.2, 0.2], position_m: [0, 0.3, 0.1], colour: [1, 0.5, 0]}"
        )
        self.view("go2_walk", f"--set=name={json.dumps(name)}", f"--set=scene.objects=[{cube}]")
        self.shows(name)
        self.page.keyboard.press("Space")
        self.eventually(lambda: orange_pixels(self.scene()) > 500)
        # The robot's legs are the only dark things in the scene.
        self.assertGreater((self.scene().max(axis=2) < 90).sum(), 200)
        self.assertIn("track_velocity", self.page.inner_text("#rewards"))
        self.assertEqual((self.status.locator("img").count(), self.outside), (0, []))
        with self.assertRaisesRegex(websockets.exceptions.InvalidStatus, "403"):
            websockets.sync.client.connect(
                self.address.replace("http", "ws"), origin="http://example.org", proxy=None
            )
        self.viewer.terminate()
        self.assertEqual(self.viewer.wait(60), 0)

    def test_keys_steer_a_run_and_its_next_checkpoint_is_picked_up(self):
        run = new_folder(self) / "run"
        train = [BIN / "landfall", "train", "go2_walk", "--out", run, "--resume", "--json"]

        def train_to(samples):
            trained = output(*train, f"--set=budget.samples={samples}", stderr=subprocess.DEVNULL)
            return json.loads(trained)["weights_sha256"][:8]

        def forward_m_s():
            return float(re.search(r"(\S+) forward", self.status.inner_text())[1])

        first = train_to(700_000)
        self.view(run, "--stage=0")
        self.shows(first)
        for key, sign in (("I", 1), ("K", -1)):
            self.page.keyboard.press("m")
            for _ in range(4):
                self.page.keyboard.press(key.lower())
            self.eventually(lambda sign=sign: sign * forward_m_s() > 0.5)
            speeds = [(self.page.wait_for_timeout(200), sign * forward_m_s())[1] for _ in range(10)]
            self.assertGreater(np.median(speeds), 0.4)
        self.page.keyboard.press("Space")
        self.shows(train_to(720_000))

    def test_a_takeover_is_logged_beside_a_soft_box(self):
        folder = new_folder(self)
        sponge = (
            "{name: sponge, shape: soft_box, size_m: [0.2, 0.2, 0.2], mass_kg: 1, "
            "position_m: [0, 0.35, 0.1], colour: [1, 0.5, 0]}"
        )
        self.view("panda_reach", f"--set=scene.objects=[{sponge}]", "--log", folder / "trial.csv")
        self.eventually(lambda: orange_pixels(self.scene()) > 200)
        self.page.keyboard.press("t")
        self.eventually((folder / "trial_001.csv").exists)
        self.viewer.terminate()
        self.assertEqual(self.viewer.wait(60), 0)
        self.assertRegex((folder / "trial_001.csv").read_text(), r",corrected\n(?s:.*),1\n$")

    def test_an_experiment_on_a_learner_is_followed(self):
        learner = start_learner(self)
        client = landfall.Client(learner)
        endless = client.submit(CARTPOLE, overrides=["budget.samples=1e12"])
        self.view(endless, "--learner", learner)
        self.page.keyboard.press("Space")
        client.stop(endless)
        last = client.wait(endless)
        self.shows(f"{last['weights_sha256'][:8]}, after {last['samples']:,} samples")

    def test_a_log_finds_its_export_and_is_drawn_as_a_ghost(self):
        folder = new_folder(self)
        random_export(folder, "configs/panda_reach.yaml")
        drive = [
            "--robot=sim",
            "--option=clock=lockstep",
            "--length-s=1",
            "--log",
            folder / "log.csv",
        ]
        subprocess.run(
            [BIN / "landfall-drive", folder / "export", *drive], capture_output=True, check=False
        )
        self.view(folder / "log.csv")
        self.shows("as it was logged")
        self.eventually(lambda: orange_pixels(self.scene()) > 500)


class WithoutTheViewerTest(unittest.TestCase):
    def test_the_command_says_how_to_get_it(self):
        # `make view` puts the viewer beside the command, so this runs a copy of the command.
        command = shutil.copy(BIN / "landfall", new_folder(self))
        no_viser = "import sys; sys.modules['viser'] = None\n"
        no_viser += "from landfall.view.command import main; sys.exit(main())"
        for words, settings in (
            ([command, "view"], {"PATH": ""}),
            ([sys.executable, "-c", no_viser], None),
        ):
            done = subprocess.run(
                [*words, "go2_walk"], capture_output=True, text=True, env=settings, check=False
            )
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn("`make view`", done.stderr)
