"""Runs the Compose files under Podman, in a network namespace of their own: `make test-compose`."""

import os
import unittest

from images import build_images
from support import BIN, DEPLOY, StackTest, eventually, panel_queries, run

SERVICES = ["learner", "replica", "worker", "prometheus"]


class ComposeTest(StackTest):
    prometheus = "http://127.0.0.1:9090"

    def setUp(self):
        super().setUp()
        build_images()
        holder = self.start("network", "unshare", "--net", "sleep", "3600")
        own = os.stat("/proc/self/ns/net").st_ino  # noqa: PTH116
        theirs = f"/proc/{holder.pid}/ns/net"
        eventually("a namespace", lambda: os.stat(theirs).st_ino != own)  # noqa: PTH116
        self.inside = ["nsenter", f"--net={theirs}"]
        run(*self.inside, "ip", "link", "set", "lo", "up")
        socket = f"unix://{self.folder}/podman.sock"
        self.start("podman", *self.inside, "podman", "system", "service", "--time=0", socket)
        self.environment = os.environ | {
            "DOCKER_HOST": socket,
            "LANDFALL_THREADS": "1",
            "LANDFALL_REPLICA_THREADS": "1",
            "PWD": str(self.folder),
        }
        eventually("Podman", lambda: self.compose("ps") is not None)
        self.addCleanup(self.compose, "down", "--volumes", "--timeout=5")
        secrets = f"LANDFALL_CREDENTIALS={self.folder}/secrets"
        self.remote = [*self.inside, "env", secrets, BIN / "landfall"]

    def compose(self, *words):
        files = [f"--file={DEPLOY / name}" for name in ("compose.yaml", "compose.replicas.yaml")]
        command = ["docker-compose", *files, "--project-name=test"]
        return run(*command, *words, env=self.environment)

    def scale(self, workers, replicas=0):
        scale = [f"--scale=worker={workers}", f"--scale=replica={replicas}"]
        self.compose("up", "--detach", "--no-build", "--no-recreate", *scale, *SERVICES)

    def copy_credentials(self):
        (self.folder / "secrets").mkdir(mode=0o700, exist_ok=True)
        for name in ("ca.crt", "user.token"):
            self.compose("cp", f"learner:/secrets/user/{name}", self.folder / "secrets" / name)

    def inspect(self, name, field):
        return run("podman", "inspect", "--format", "{{" + field + "}}", name).strip()

    def check_images(self):
        size = int(self.inspect("landfall-worker", ".Size"))
        print("MB: worker", size // 10**6, end=", ")
        print("learner", int(self.inspect("landfall-learner", ".Size")) // 10**6)
        self.assertLessEqual(size, 300e6)
        for name in ("test-worker-1", "test-learner-1"):
            inside = [*self.inside, "podman", "exec", name]
            self.assertEqual(run(*inside, "id", "-u").strip(), "10001")
            self.assertEqual(self.inspect(name, ".HostConfig.ReadonlyRootfs"), "true")
            run(*self.inside, "podman", "healthcheck", "run", name)
            files = run(*inside, "ls", "-R", "/usr/bin", "/usr/local", "/secrets").split()
            self.assertFalse({"cc", "gcc", "g++", "ld"} & set(files))
            for learners_own in ("libtorch_cpu.so", "user.token"):
                self.assertEqual(learners_own in files, "learner" in name)
        version = run(
            *self.inside, "podman", "exec", "test-worker-1", "landfall-worker", "--version"
        )
        self.assertIn(os.environ["LANDFALL_COMMIT"], version)

    def check_replicas(self):
        run(*self.inside, "podman", "healthcheck", "run", "test-replica-1")
        files = run(*self.inside, "podman", "exec", "test-replica-1", "ls", "-R", "/secrets")
        self.assertFalse({"tls.key", "user.token"} & set(files.split()))

        # The metrics port listens on every address, so it stands in for the ports of the sums.
        def connect(source, target, network):
            address = self.inspect(target, f".NetworkSettings.Networks.test_{network}.IPAddress")
            probe = ["timeout", "5", "bash", "-c", f": <>/dev/tcp/{address}/9447"]
            run(*self.inside, "podman", "exec", source, *probe)

        connect("test-worker-1", "test-learner-1", "default")
        for target in ("test-learner-1", "test-replica-2"):
            connect("test-replica-1", target, "sums")
            with self.assertRaises(AssertionError, msg=f"a worker reached {target} on `sums`"):
                connect("test-worker-1", target, "sums")

    def test_a_run_outlasts_scaling_a_renewal_and_a_restart(self):
        self.scale(1)
        self.copy_credentials()
        self.assertEqual(
            self.compose("run", "--rm", "landfall", "submit", "experiment.yaml"), "1\n"
        )
        self.await_workers(1)
        self.check_images()

        self.scale(3, replicas=2)
        self.await_workers(3)
        self.await_replicas(2)
        self.check_replicas()
        eventually("3 scraped", lambda: self.query("sum(landfall_worker_connected)") == ["3"])
        # Prometheus is not on the replicas' network.
        queries = [query for query in panel_queries() if "landfall_replica_" not in query]
        self.assertGreater(len(queries), 30)
        for query in queries:
            eventually(query, lambda query=query: self.query(query), seconds=30)
        self.scale(1, replicas=1)
        self.await_workers(1)
        self.await_replicas(1)

        address = ".NetworkSettings.Networks.test_default.IPAddress"
        before = self.inspect("test-learner-1", address)
        self.compose("run", "--rm", "secrets", "--renew")
        self.compose("restart", "learner")
        self.copy_credentials()
        print("the learner moved from", before, "to", self.inspect("test-learner-1", address))
        self.await_progress()
        self.finish_and_compare_with_a_local_run()


if __name__ == "__main__":
    unittest.main()
