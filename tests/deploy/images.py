"""Builds the real Dockerfile with Podman, on a machine that reaches no image registry.

Debian's image is stood in for by debootstrap's, and Prometheus's by Debian's build on top of
that. All are kept in a store of their own, apart from the user's images.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml
from support import CACHE, DEPLOY, ROOT, run

DEBIAN = "docker.io/library/debian:bookworm-slim"
PROMETHEUS = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["prometheus"][
    "image"
]
HOME = CACHE / "podman"

# These work on a machine with hybrid cgroups, no systemd and low hard limits.
CONTAINERS_CONF = """\
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
[network]
network_backend = "netavark"
network_config_dir = "{home}/networks"
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
"""
STORAGE_CONF = """\
[storage]
driver = "overlay"
graphroot = "{home}/storage"
runroot = "/run/landfall-podman"
"""
PROMETHEUS_DOCKERFILE = f"""\
FROM {DEBIAN}
COPY prometheus /bin/
RUN install -d -o nobody /prometheus
USER nobody
ENTRYPOINT ["/bin/prometheus"]
CMD ["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]
"""


def require(*programs, packages):
    if os.geteuid() != 0 or not all(map(shutil.which, programs)):
        raise SystemExit(f"This test needs root, and: apt-get install {packages}")


def configure_podman():
    packages = "podman runc netavark aardvark-dns catatonit iptables iproute2 debootstrap"
    require("podman", "runc", "catatonit", "iptables", "ip", "debootstrap", packages=packages)
    HOME.mkdir(parents=True, exist_ok=True)
    settings = {"CONTAINERS_CONF": CONTAINERS_CONF, "CONTAINERS_STORAGE_CONF": STORAGE_CONF}
    for variable, text in settings.items():
        (HOME / variable).write_text(text.format(home=HOME))
        os.environ[variable] = str(HOME / variable)


def exists(image):
    return subprocess.run(["podman", "image", "exists", image], check=False).returncode == 0


def make_stand_ins(folder):
    if not exists(DEBIAN):
        run("debootstrap", "--variant=minbase", "bookworm", folder / "root")
        # What the slim image leaves out.
        unused = ["var/cache/apt/*", "var/lib/apt/lists/*", "usr/share/doc/*", "usr/share/locale/*"]
        excludes = [f"--exclude=./{pattern}" for pattern in unused]
        run("tar", "-C", folder / "root", *excludes, "-cf", folder / "root.tar", ".")
        path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        run("podman", "import", "--change", path, folder / "root.tar", DEBIAN)
    if not exists(PROMETHEUS):
        context = folder / "prometheus"
        context.mkdir()
        shutil.copy(shutil.which("prometheus"), context)
        (context / "Dockerfile").write_text(PROMETHEUS_DOCKERFILE)
        run("podman", "build", "--pull-never", "--network=host", "--tag", PROMETHEUS, context)


def build_images(*settings):
    configure_podman()
    with tempfile.TemporaryDirectory() as folder:
        make_stand_ins(Path(folder))
    # The build borrows this machine's micromamba and its trust in the package servers.
    flags = ["--pull-never", "--network=host", "--format=docker"]
    if micromamba := shutil.which("micromamba"):
        flags.append(f"--volume={micromamba}:/usr/local/bin/micromamba:ro")
    if trusted := os.environ.get("SSL_CERT_FILE"):
        flags.append(f"--volume={trusted}:/usr/local/share/ca-certificates/host.crt:ro")
    make = ["make", "images", "DOCKER=podman", f"DOCKER_ARGS={' '.join(flags)}", *settings]
    subprocess.run(make, cwd=ROOT, check=True)
