"""Quick checks of the deployment files, with nothing running: `make test-deploy-files`."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import kubernetes_validate
import yaml
from generate import generated_files
from support import DEPLOY, ROOT, run

KUBERNETES = DEPLOY / "kubernetes"
KUSTOMIZATIONS = [KUBERNETES / "base", KUBERNETES / "submit", *KUBERNETES.glob("overlays/*")]


class FilesTest(unittest.TestCase):
    def test_the_dockerfile_and_the_scripts_are_clean(self):
        run("hadolint", ROOT / "docker/Dockerfile")
        scripts = [
            "docker/landfall-*",
            "deploy/**/*.sh",
            "scripts/*.sh",
            "tests/**/*.sh",
            ".ci/run",
        ]
        run("shellcheck", *(path for pattern in scripts for path in ROOT.glob(pattern)))

    def test_compose_is_valid_and_publishes_on_loopback_only(self):
        command = ["docker-compose", "--file", DEPLOY / "compose.yaml", "--profile=*", "config"]
        services = json.loads(run(*command, "--format=json"))["services"].values()
        hosts = [port["host_ip"] for service in services for port in service.get("ports", [])]
        self.assertEqual(hosts, ["127.0.0.1"] * 3)
        self.assertTrue(all(service["read_only"] for service in services))

    def test_every_kustomization_fits_the_schemas(self):
        for folder in KUSTOMIZATIONS:
            for resource in yaml.safe_load_all(run("kustomize", "build", folder)):
                if not resource["apiVersion"].startswith("monitoring.coreos.com/"):
                    with self.subTest(folder=folder.name, name=resource["metadata"]["name"]):
                        kubernetes_validate.validate(resource, "1.34", strict=True)

    def test_the_manuals_kustomizations_name_the_namespace_and_the_registry(self):
        examples = re.findall(
            r"```yaml\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL
        )
        self.assertEqual(len(examples), 2)
        for example in examples:
            folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
            (folder / "landfall").symlink_to(ROOT)
            (folder / "own").mkdir()
            (folder / "own/experiment.yaml").write_text("extends: go2_walk")
            (folder / "own/kustomization.yaml").write_text(example)
            manifests = run("kustomize", "build", folder / "own")
            self.assertNotIn("image: landfall-", manifests)
            for resource in yaml.safe_load_all(manifests):
                metadata = resource["metadata"]
                self.assertEqual(metadata.get("namespace", metadata["name"]), "landfall")

    def test_the_generated_files_are_current(self):
        for path, text in generated_files().items():
            self.assertEqual(path.read_text(), text, "run `make deploy-files`")

    def test_every_alert_fires_keeps_quiet_and_says_what_to_do(self):
        run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
        cases = ROOT / "tests/deploy/alerts_test.yaml"
        run("promtool", "test", "rules", cases)
        tests = yaml.safe_load(cases.read_text())["tests"]
        checks = [check for test in tests for check in test["promql_expr_test"]]
        fired = {sample["labels"] for check in checks for sample in check["exp_samples"]}
        rules = yaml.safe_load((DEPLOY / "prometheus/alerts.yaml").read_text())["groups"][0][
            "rules"
        ]
        self.assertEqual(fired, {f'{{alertname="{rule["alert"]}"}}' for rule in rules})
        self.assertTrue(all(rule["annotations"]["action"] for rule in rules))

    def test_the_recipe_has_the_versions_of_the_build(self):
        recipe = yaml.safe_load((DEPLOY / "conda/recipe.yaml").read_text())
        pinned = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
        for library in recipe["requirements"]["host"]:
            self.assertIn(library.replace(".*", "").replace(" ", "="), pinned)
        project = re.search(r"landfall VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(recipe["package"]["version"], project[1])


if __name__ == "__main__":
    unittest.main()
