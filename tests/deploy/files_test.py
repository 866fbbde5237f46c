"""Quick checks of the deployment files, with nothing running: `make test-deploy-files`."""

import json
import os
import re
import shutil
import socket
import tempfile
import unittest
from pathlib import Path

import kubernetes_validate
import yaml
from generate import generated_files
from support import DEPLOY, ROOT, panel_queries, run

KUBERNETES = DEPLOY / "kubernetes"
KUSTOMIZATIONS = [KUBERNETES / "base", KUBERNETES / "submit", *KUBERNETES.glob("overlays/*")]

# Stands in for `landfall credentials --out DIR --host NAME...`, so that no build is needed.
FAKE_LANDFALL = """#!/bin/bash
mkdir "$3"
for file in ca.crt tls.crt worker.token user.token; do echo "$SRANDOM ${*:4}" >"$3/$file"; done
"""


def compose_config(*further_files):
    files = [f"--file={DEPLOY / name}" for name in ("compose.yaml", *further_files)]
    return json.loads(run("docker-compose", *files, "--profile=*", "config", "--format=json"))


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def allows(policies, direction, own, peer, port):
    """Whether the Pod labelled `own` may use a TCP port with a peer in its namespace."""

    def matches(rule):
        peers = rule.get("from" if direction == "Ingress" else "to", [{"podSelector": {}}])
        return any(selects(each["podSelector"], peer) for each in peers) and any(
            each.get("protocol", "TCP") == "TCP" and each.get("port", port) == port
            for each in rule.get("ports", [{}])
        )

    applying = [
        policy
        for policy in policies
        if selects(policy["podSelector"], own)
        and direction in policy.get("policyTypes", ["Ingress"])
    ]
    rules = [rule for policy in applying for rule in policy.get(direction.lower(), [])]
    return not applying or any(map(matches, rules))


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
        services = compose_config("compose.replicas.yaml")["services"].values()
        hosts = [port["host_ip"] for service in services for port in service.get("ports", [])]
        self.assertEqual(hosts, ["127.0.0.1"] * 3)
        self.assertTrue(all(service["read_only"] for service in services))

    def test_compose_calls_no_network_private_by_default(self):
        config = compose_config()
        self.assertEqual(list(config["networks"]), ["default"])
        self.assertNotIn("replica", config["services"])
        self.assertNotIn("sysctls", config["services"]["learner"])
        self.assertNotIn("LANDFALL_PRIVATE_NETWORK", json.dumps(config))

    def test_compose_keeps_replicas_on_a_network_with_only_the_learner(self):
        config = compose_config("compose.replicas.yaml")
        services, replica = config["services"], config["services"]["replica"]
        attached = {name for name in services if "sums" in services[name].get("networks", {})}
        self.assertEqual(attached, {"learner", "replica"})
        self.assertTrue(config["networks"]["sums"]["internal"])
        self.assertEqual(list(replica["networks"]), ["sums"])
        self.assertEqual(set(services["learner"]["networks"]), {"default", "sums"})
        for key in ("image", "cap_drop", "security_opt", "restart", "depends_on"):
            self.assertEqual(replica[key], services["learner"][key])
        for name in attached:
            self.assertEqual(services[name]["environment"]["LANDFALL_PRIVATE_NETWORK"], "true")
        self.assertEqual([volume["source"] for volume in replica["volumes"]], ["worker-secrets"])

    def test_renewing_replaces_the_credentials_and_keeps_the_password_and_the_hosts(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for volume in ("learner", "worker", "user", "grafana"):
            (folder / volume).mkdir()
        (folder / "landfall").write_text(FAKE_LANDFALL)
        (folder / "landfall").chmod(0o755)
        env = {"PATH": f"{folder}:{os.defpath}", "LANDFALL_SECRETS_DIR": str(folder)}

        def secrets(*words):
            run(ROOT / "docker/landfall-secrets", *words, env=env)
            shared = [path for path in folder.glob("*/*") if path.is_file()]
            for path in shared:
                current = folder / "learner/current" / path.name
                self.assertEqual(path.read_text(), current.read_text())
            return {str(path.relative_to(folder)): path.read_text() for path in shared}

        first = secrets("a.example", "b.example")
        self.assertEqual(secrets("localhost"), first)
        renewed = secrets("--renew")
        self.assertEqual(
            {name for name in first if first[name] == renewed[name]}, {"grafana/password"}
        )
        self.assertIn("--host learner --host a.example --host b.example", renewed["user/ca.crt"])
        self.assertIn("--host learner --host c\n", secrets("--renew", "c")["worker/ca.crt"])
        with self.assertRaisesRegex(AssertionError, "usage"):
            secrets("--renwe")

    def test_the_health_check_expects_no_grpc_port_of_a_replica(self):
        # The port is bound and does not listen, so it refuses connections.
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        listen = f"0.0.0.0:{closed.getsockname()[1]}"
        image = {"PATH": os.defpath, "LANDFALL_LISTEN": listen, "LANDFALL_METRICS": "off"}
        run(ROOT / "docker/landfall-health", env=image | {"LANDFALL_JOIN": "learner:7447"})
        with self.assertRaisesRegex(AssertionError, "refused"):
            run(ROOT / "docker/landfall-health", env=image)

    def test_the_policies_open_the_ports_of_the_sums_only_among_learners(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        root = Path(os.path.relpath(KUBERNETES, folder))
        parts = {
            "resources": [f"{root}/overlays/replicas", f"{root}/submit"],
            "components": [f"{root}/components/monitoring"],
        }
        (folder / "kustomization.yaml").write_text(yaml.safe_dump(parts))
        resources = list(yaml.safe_load_all(run("kustomize", "build", folder)))
        policies = [each["spec"] for each in resources if each["kind"] == "NetworkPolicy"]
        pods = {
            each["metadata"]["name"]: each["spec"]["template"]["metadata"]["labels"]
            for each in resources
            if "template" in each.get("spec", {})
        } | {"stranger": {}}

        def callers(target, port):
            return {
                name
                for name, labels in pods.items()
                if allows(policies, "Egress", labels, pods[target], port)
                and allows(policies, "Ingress", pods[target], labels, port)
            }

        learners = {"learner", "replica"}
        for target in learners:
            self.assertEqual(callers(target, 40_000), learners)
            self.assertEqual(callers(target, 9447), learners | {"prometheus"})
        self.assertEqual(callers("learner", 7447), learners | {"worker", "submit"})

    def test_a_replicas_pod_is_confined_and_has_credentials_as_a_workers_does(self):
        resources = yaml.safe_load_all(run("kustomize", "build", KUBERNETES / "overlays/replicas"))
        pods = {
            each["metadata"]["name"]: each["spec"]["template"]["spec"]
            for each in resources
            if "template" in each.get("spec", {})
        }
        replica, worker = pods["replica"], pods["worker"]
        for key in ("securityContext", "automountServiceAccountToken", "volumes"):
            self.assertEqual(replica[key], worker[key])
        for key in ("securityContext", "volumeMounts"):
            self.assertEqual(replica["containers"][0][key], worker["containers"][0][key])
        private = {"name": "LANDFALL_PRIVATE_NETWORK", "value": "true"}
        for name in ("learner", "replica"):
            self.assertIn(private, pods[name]["containers"][0]["env"])
        self.assertNotIn(private["name"], run("kustomize", "build", KUBERNETES / "base"))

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
        self.assertEqual(len(examples), 3)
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

    def test_every_panels_query_parses_and_the_advice_names_the_limit(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        rules = [
            {"record": "advice" if '"advice"' in query else f"panel_{index}", "expr": query}
            for index, query in enumerate(panel_queries())
        ]
        (folder / "panels.yaml").write_text(
            yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]})
        )
        run(
            "promtool", "test", "rules", shutil.copy(ROOT / "tests/deploy/advice_test.yaml", folder)
        )

    def test_the_recipe_has_the_versions_of_the_build(self):
        recipe = yaml.safe_load((DEPLOY / "conda/recipe.yaml").read_text())
        pinned = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
        pinned += (ROOT / "python/requirements.txt").read_text().replace("==", "=").split()
        # environment.yml leaves Python to the solver, and libcoacd's OpenVDB allows only this one.
        pinned.append("python=3.12")
        for library in recipe["requirements"]["host"]:
            self.assertIn(library.replace(".*", "").replace(" ", "="), pinned)
        project = re.search(r"landfall VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(recipe["package"]["version"], project[1])


if __name__ == "__main__":
    unittest.main()
