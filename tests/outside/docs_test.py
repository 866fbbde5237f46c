"""Runs the commands and the YAML of the docs on small budgets, and follows their links."""

import csv
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from support import BIN, new_folder, output, random_export, start_learner

ROOT = Path.cwd()
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build or deploy. `make test-compose`, `test-kubernetes` and runtime_test.py run their like.
NOT_RUN = re.compile(r"^(make|cmake|docker|kubectl) ", re.MULTILINE)

# Each command gets a small budget after the page's own words. A policy so little trained fails the
# gate, differs from its stand-in or falls, which is exit status 1.
PRELUDE = """
set -e
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
small='--set budget.samples=1 --set rollout.envs=8'
few='{episodes: 2, draws: 1, bullet_episodes: 1, sweep_episodes: 0}'
landfall() {
  case $1 in
    train | submit) command landfall "$@" $small ;;
    eval) command landfall "${@/#500/2}" ;;
    play) command landfall "$@" --length-s 1 ;;
    identify) command landfall "$@" --set 'rig={starts: 1, max_fit_s: 3}' ;;
    gate) command landfall "$@" --set "gate=$few" || test $? = 1 ;;
    compare) command landfall "$@" || test $? = 1 ;;
    *) command landfall "$@" ;;
  esac
}
landfall-drive() { command landfall-drive "$@" --option clock=lockstep || test $? = 1; }
"""

ARM = """<robot name="arm">
  <link name="base"/>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 -0.3"/>
      <mass value="1.2"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="base"/>
    <child link="hand"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="40" velocity="10"/>
  </joint>
</robot>"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(name):
    return "".join(block for block in blocks(ROOT / name, "sh") if not NOT_RUN.search(block))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class DocsTest(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder(self)
        (self.folder / "configs").symlink_to(ROOT / "configs")

    def shell(self, script):
        """Runs it with every address on a free port of this machine."""
        address = f"127.0.0.1:{free_port()}"
        script = re.sub(r"[\w.]+:7447", address, script).replace("learner.example.org", "localhost")
        script = re.sub(
            r"^(landfall-(learner|worker) [^&\n]*)$", r"\1 &", script, flags=re.MULTILINE
        )
        path = f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        settings = {"PATH": path, "LANDFALL_LISTEN": address, "LANDFALL_LEARNER": address}
        log = self.folder / "log.txt"
        with log.open("w") as file:
            shell = subprocess.Popen(
                ["bash", "-c", PRELUDE + script],
                cwd=self.folder,
                env=os.environ | settings,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            self.assertEqual(shell.wait(timeout=600), 0, log.read_text()[-3000:])
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGKILL)

    def test_links_resolve(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
                with self.subTest(page=page.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"]({page.relative_to(ROOT)})", PAGES[0].read_text())

    def test_the_page_of_commands_is_current(self):
        written = output(sys.executable, "scripts/commands_page.py", BIN)
        self.assertEqual((ROOT / "docs/commands.md").read_text(), written, "run `make docs`")

    def test_the_readme_and_the_pages_that_go_on_from_it(self):
        shutil.copy("configs/robots/go2/go2.xml", self.folder)
        pages = ["README.md", "docs/gate.md", "docs/reality-gap.md", "docs/runtime.md"]
        script = "".join(map(commands, pages)).replace("eval RUN", "eval runs/walk --episodes 2")
        script = script.replace("a1.urdf", "go2.xml").replace("./my_robot.so", "sim")
        self.shell(script)
        self.assertTrue((self.folder / "runs/fetched/policy.bin").exists())
        self.assertTrue((self.folder / "first.csv").exists())

    def test_experiments_and_robots(self):
        shutil.copy("configs/robots/go2/go2.xml", self.folder)
        script = commands("docs/experiments.md") + commands("docs/robots.md")
        self.shell(script.replace("a1.urdf", "go2.xml"))
        self.assertTrue((self.folder / "runs/a1/policy.bin").exists())

    def test_the_service(self):
        start, read, secure = blocks(ROOT / "docs/service.md", "sh")
        self.shell(start + read)
        self.assertIn('"go2_walk_cluster"', (self.folder / "log.txt").read_text())
        self.shell(secure)
        self.assertIn("go2_walk_cluster", (self.folder / "log.txt").read_text())

    def test_the_python_package_and_importing_what_it_trained(self):
        random_export(self.folder, "configs/go2_walk.yaml")
        (self.folder / "exports").mkdir()
        (self.folder / "export").rename(self.folder / "exports/walk")
        program = "".join(blocks(ROOT / "docs/python.md", "python")).replace(
            "learn(400)", "learn(1)"
        )
        program = program.replace('"127.0.0.1:7447"', repr(start_learner(self)))
        program = program.replace('"seed": 2', '"budget.samples": 1, "episode.length_s": 0.1')
        (self.folder / "example.py").write_text(program)
        script = commands("docs/import.md").replace("policy.onnx", "rsl/policy.onnx")
        script = script.replace("go1.yaml", "go2_walk").replace(
            "eval runs/go1", "eval runs/go1 --episodes 2"
        )
        self.shell(f"python example.py\n{script}")
        self.assertTrue((self.folder / "runs/go1_tuned/policy.bin").exists())

    def test_the_tutorial(self):
        script = commands("docs/tutorial.md").replace("--set budget.samples=1_500_000", "")
        # Only the log of a robot that walks can be refined.
        first = "landfall train go2_walk --out runs/first"
        script = script.replace(first, f"command {first} --set budget.samples=700_000")
        script += commands("docs/identification.md").replace("runs/walk", "runs/first")
        self.shell(script.replace("1 2 3 4", "1").replace("--against", "--episodes 2 --against"))
        self.assertIn("on the same episodes", (self.folder / "log.txt").read_text())
        self.assertTrue((self.folder / "walk2.yaml").exists())

    def test_the_rig_finds_the_mass_of_a_hand(self):
        (rig,) = blocks(ROOT / "docs/identification.md", "yaml")
        (self.folder / "arm.urdf").write_text(ARM)
        (self.folder / "rig.yaml").write_text(rig)
        (self.folder / "arm.yaml").write_text(rig[: rig.index("randomizers:")] + "rig: {}")
        self.shell("""
            landfall excite rig.yaml --out moves.csv
            landfall-drive moves.csv --robot sim --option experiment=arm.yaml --log ours.csv
        """)
        with (self.folder / "ours.csv").open() as file:
            rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
        lines = [
            f"{1000 * float(row['time_s'])},{row['target.elbow']},{row['joint_pos.elbow']}"
            for row in rows
        ]
        (self.folder / "theirs.csv").write_text("\n".join(["time,cmd_elbow,q1", *lines]))
        self.shell("landfall identify rig.yaml theirs.csv --out fit.yaml")
        fit = yaml.safe_load((self.folder / "fit.yaml").read_text())
        mass_kg = fit["randomizers"]["fitted_hand_mass_kg"]["nominal"]
        self.assertAlmostEqual(mass_kg, 1.2, delta=0.02)

    def test_the_noise_of_a_camera_and_the_frame_of_a_gel(self):
        Image.new("RGB", (64, 48), (51, 102, 153)).save(self.folder / "untouched.png")
        (self.folder / "frames").mkdir()
        chance = np.random.default_rng(1)
        for number in range(20):
            depth_mm = chance.normal(1000, 5, (32, 32)).round().astype(np.uint16)
            Image.fromarray(depth_mm).save(self.folder / f"frames/{number}.png")
        self.shell(commands("docs/perception.md"))
        found = re.search(r"gaussian_m: ([\d.]+)", (self.folder / "noise.yaml").read_text())
        self.assertAlmostEqual(float(found[1]), 0.005, delta=0.0005)
        gel = yaml.safe_load((self.folder / "gel.yaml").read_text())["signals"]["gel"]
        np.testing.assert_allclose(gel["background"][:3], [0.2, 0.4, 0.6], atol=0.005)

    def test_experiment_files_train(self):
        random_export(self.folder, "configs/panda_lift.yaml")
        (self.folder / "teleop").mkdir()
        (self.folder / "stone.obj").symlink_to(ROOT / "configs/objects/lump00.obj")
        self.shell("landfall-drive export --robot sim --length-s 1 --log teleop/1.csv")
        # Those of the other two are Kustomize's, and a rig.
        pages = [page for page in PAGES if page.stem not in {"deployment", "identification"}]
        for page in pages:
            for number, text in enumerate(blocks(page, "yaml")):
                with self.subTest(page=page.name, number=number):
                    (self.folder / "example.yaml").write_text(text)
                    self.shell(f"landfall train example.yaml --out {page.stem}{number}")
