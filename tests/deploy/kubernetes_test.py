"""Runs deploy/kubernetes on a real one-node cluster: `make test-kubernetes`."""

import os
import shutil
import unittest

import yaml
from images import PROMETHEUS, build_images, require
from node import Node
from support import BIN, DEPLOY, EXPERIMENT, ROOT, StackTest, eventually, panel_queries, run

STRICT = ["--server-side", "--validate=strict", "--warnings-as-errors", "--filename=-"]
IMAGES = {
    "docker.io/library/landfall-learner:latest": "localhost/landfall-learner:latest",
    "docker.io/library/landfall-worker:latest": "localhost/landfall-worker:latest",
    PROMETHEUS: PROMETHEUS,
}


def fit_to_the_node(manifests):
    """Leaves out Grafana and the requests, and lets the test set the number of workers."""
    for resource in yaml.safe_load_all(manifests):
        if resource["metadata"]["name"] == "grafana" or resource["kind"].endswith("Autoscaler"):
            continue
        pod = resource.get("spec", {}).get("template", {}).get("spec", {})
        for container in pod.get("containers", []):
            container["resources"]["requests"] = {"cpu": "10m", "memory": "10Mi"}
        yield resource


class KubernetesTest(StackTest):
    def setUp(self):
        super().setUp()
        require("containerd", "ctr", packages="containerd containernetworking-plugins")
        self.node = Node(self)
        self.kubectl = self.node.kubectl

    def apply(self, folder):
        resources = fit_to_the_node(run("kustomize", "build", folder))
        self.kubectl("apply", *STRICT, input=yaml.safe_dump_all(resources))

    def create_secrets(self, *words):
        variables = {
            "HOME": str(self.folder),  # for kubectl's cache
            "KUBECONFIG": str(self.node.config_file),
            "PATH": f"{BIN}:{os.environ['PATH']}",
        }
        run(*self.node.inside, DEPLOY / "kubernetes/create-secrets.sh", *words, env=variables)

    def learner_address(self):
        return self.kubectl("get", "pod/learner-0", "--output=jsonpath={.status.podIP}")

    def service_address(self, name):
        return self.kubectl("get", f"service/{name}", "--output=jsonpath={.spec.clusterIP}")

    def test_every_overlay_passes_strict_validation(self):
        definitions = os.environ.get("OPERATOR_CRDS", ROOT / "tests/deploy/operator_crds.yaml")
        self.kubectl("create", "--filename", definitions)
        self.kubectl("wait", "--for=condition=established", "crd", "--all")
        self.create_secrets(self.folder / "secrets")
        folders = [DEPLOY / "kubernetes/submit", *(DEPLOY / "kubernetes/overlays").iterdir()]
        for folder in [*folders, DEPLOY / "kubernetes/base"]:
            manifests = run("kustomize", "build", folder)
            self.kubectl("apply", "--dry-run=server", *STRICT, input=manifests)
        for spoiled, complaint in (
            (manifests.replace("replicas:", "replica:"), "replica"),
            (manifests.replace("runAsNonRoot: true", "runAsNonRoot: false"), "PodSecurity"),
        ):
            with self.assertRaisesRegex(AssertionError, complaint):
                self.kubectl("apply", "--dry-run=server", *STRICT, input=spoiled)

    def test_a_run_outlasts_scaling_and_deleted_pods(self):
        build_images()
        self.node.start_node(IMAGES)
        for volume in ("first", "second"):
            self.node.add_volume(volume)
        deploy = shutil.copytree(DEPLOY, self.folder / "deploy") / "kubernetes"
        (deploy / "submit/experiment.yaml").write_text(EXPERIMENT)
        overlay = deploy / "overlays/monitoring"
        run("kustomize", "edit", "add", "component", "../../components/replicas", cwd=overlay)
        self.kubectl("create", "namespace", "landfall")
        self.apply(overlay)
        self.inside = self.node.inside
        self.prometheus = f"http://{self.service_address('prometheus')}:9090"
        address, secrets = self.service_address("learner"), self.folder / "secrets"
        self.create_secrets(secrets, address)
        variables = [f"LANDFALL_CREDENTIALS={secrets}", f"LANDFALL_LEARNER={address}:7447"]
        self.remote = [*self.node.inside, "env", *variables, BIN / "landfall"]

        self.apply(deploy / "submit")
        self.kubectl("wait", "--for=condition=complete", "job/submit", "--timeout=240s")
        self.await_workers(1)
        self.kubectl("scale", "deployment/worker", "--replicas=3")
        self.await_workers(3)
        eventually("3 scraped", lambda: self.query("sum(landfall_worker_connected)") == ["3"])
        victim = self.landfall("workers")["workers"][0]["name"].rsplit("-", 1)[0]
        self.kubectl("delete", "pod", victim, "--grace-period=0", "--force")
        self.await_progress()
        self.await_workers(3)
        self.kubectl("scale", "deployment/worker", "--replicas=1")
        self.await_workers(1)

        self.await_replicas(1)
        for query in panel_queries():
            if "landfall_replica_" in query:
                eventually(query, lambda query=query: self.query(query))
        replicas = "--selector=app.kubernetes.io/name=landfall-replica"
        self.kubectl("delete", "pod", replicas, "--grace-period=0", "--force")
        self.await_progress()
        self.await_replicas(1)

        before = self.learner_address()
        self.kubectl("delete", "pod/learner-0")
        self.await_progress()
        self.assertNotEqual(self.learner_address(), before)
        self.finish_and_compare_with_a_local_run()


if __name__ == "__main__":
    unittest.main()
