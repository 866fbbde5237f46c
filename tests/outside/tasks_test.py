"""Holds experiment files to other people's programs: Gymnasium, and a JSON Schema validator."""

import json
import unittest
from pathlib import Path

import gymnasium
import jsonschema
import numpy as np
import yaml
from support import BIN, output


class GymnasiumTest(unittest.TestCase):
    def follow(self, name, config):
        """Returns how many episodes terminated."""
        theirs = gymnasium.make(name)
        model = f"robot.model={theirs.unwrapped.fullpath}"
        file = f"configs/gymnasium/{config}.yaml"
        episode_s = yaml.safe_load(Path(file).read_text())["episode"]["length_s"]
        self.assertAlmostEqual(episode_s, theirs.spec.max_episode_steps * theirs.unwrapped.dt)
        steps = [
            json.loads(line) for line in output(BIN / "landfall-replay", file, model).splitlines()
        ]
        self.assertGreater(len(steps), 300)
        for ours in steps:
            if "qpos" in ours:
                theirs.reset()
                theirs.unwrapped.set_state(np.array(ours["qpos"]), np.array(ours["qvel"]))
                observation = theirs.unwrapped._get_obs()  # noqa: SLF001 - nothing public gives it
            else:
                observation, reward, terminated, _, _ = theirs.step(np.array(ours["action"]))
                self.assertAlmostEqual(ours["reward"], reward, delta=1e-5)
                self.assertEqual(ours["terminated"], terminated)
            np.testing.assert_allclose(ours["observation"], observation, rtol=0, atol=1e-5)
        return sum(step.get("terminated", False) for step in steps)

    def test_half_cheetah(self):
        self.assertEqual(self.follow("HalfCheetah-v5", "half_cheetah"), 0)

    def test_hopper(self):
        self.assertGreater(self.follow("Hopper-v5", "hopper"), 0)

    def test_ant(self):
        self.assertGreater(self.follow("Ant-v5", "ant"), 0)


class SchemaTest(unittest.TestCase):
    def setUp(self):
        schema = json.loads(output(BIN / "landfall", "schema"))
        jsonschema.Draft7Validator.check_schema(schema)
        self.validator = jsonschema.Draft7Validator(schema)

    def test_it_accepts_every_shipped_file(self):
        files = [*Path("configs").rglob("*.yaml"), Path("tests/data/everything.yaml")]
        self.assertGreater(len(files), 10)
        for file in files:
            with self.subTest(file):
                self.validator.validate(yaml.safe_load(file.read_text()))

    def test_it_finds_mistakes(self):
        for text in [
            "robto: {}",
            "rollout: {envs: 0}",
            "scene: {ground: sand}",
            "rewards: {tilt: {wieght: 1}}",
            "rewards: {mine: {type: tlit}}",
            "randomizers: {mine: {type: friction, range: [1, 99]}}",
        ]:
            self.assertFalse(self.validator.is_valid(yaml.safe_load(text)), text)


if __name__ == "__main__":
    unittest.main()
