"""A one-node Kubernetes cluster of real programs, in user and network namespaces of its own."""

import json
import secrets
from pathlib import Path

from support import eventually, run

NODE_ADDRESS = "10.244.0.1"
SERVICES = "10.96.0.0/24"
PAUSE = "localhost/pause:1"

CONTAINERD_CONFIG = """\
version = 2
root = "{folder}/containerd"
state = "/run/containerd"
grpc.address = "{folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
restrict_oom_score_adj = true
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
sandbox_image = "{pause}"
cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni"}}
"""
COREFILE = """\
cluster.local {{
  bind {address}
  kubernetes cluster.local {{
    kubeconfig {folder}/admin.conf
  }}
}}
"""
# The kubelet and the runtime see their own /run and /var, and cannot change the kernel's settings.
PRIVATE_MOUNTS = """\
for folder in /proc/sys/vm /proc/sys/kernel; do mount --bind -o ro $folder $folder; done
for folder in /run /var/log /var/lib; do mount -t tmpfs none $folder; done
mount --make-rshared /
touch "$0"
exec sleep 3600
"""


class Node:
    """Everything that it starts ends with `test`, a StackTest."""

    def __init__(self, test):
        self.test = test
        self.folder = test.folder
        self.enter_namespaces()
        self.start_control_plane()

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
        return path

    def start(self, *command):
        return self.test.start(command[0], *self.inside, *command)

    def kubectl(self, *words, **options):
        return run(*self.inside, "kubectl", self.kubeconfig, "-n", "landfall", *words, **options)

    def enter_namespaces(self):
        holder = self.test.start("namespaces", "unshare", "--user", "--net", "sleep", "3600")
        process = Path(f"/proc/{holder.pid}")
        eventually("namespaces", lambda: not (process / "uid_map").read_text())
        for name in ("uid_map", "gid_map"):
            (process / name).write_text("0 0 65536")
        self.inside = ["nsenter", "--target", holder.pid, "--user", "--net"]
        for link in ("link set lo up", "link add cni0 type bridge", "link set cni0 up"):
            run(*self.inside, "ip", *link.split())
        run(*self.inside, "ip", "address", "add", f"{NODE_ADDRESS}/24", "dev", "cni0")
        run(*self.inside, "ip", "route", "add", SERVICES, "dev", "cni0")

    def start_control_plane(self):
        token, key = secrets.token_hex(16), self.folder / "accounts.key"
        run("openssl", "genrsa", "-out", key, "2048")
        authority = self.folder / "certs/apiserver.crt"
        server = {"server": "https://127.0.0.1:6443", "certificate-authority": str(authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.config_file = self.write("admin.conf", config)
        self.kubeconfig = f"--kubeconfig={self.config_file}"
        self.start("etcd", f"--data-dir={self.folder}/etcd")
        self.start(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={authority.parent}",
            f"--token-auth-file={self.write('tokens.csv', f'{token},test,1,system:masters')}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-cluster-ip-range={SERVICES}",
            "--kubelet-preferred-address-types=InternalIP",
        )
        eventually("the API server", lambda: self.kubectl("get", "--raw=/readyz"))
        alone = [self.kubeconfig, "--leader-elect=false", "--secure-port=0"]
        keys = [f"--service-account-private-key-file={key}", f"--root-ca-file={authority}"]
        self.start("kube-controller-manager", *alone, *keys)
        self.start("kube-scheduler", *alone)

    def start_node(self, images):
        """Lets Pods run. `images` maps each name in the cluster to Podman's."""
        # A process namespace, so that every container ends with it.
        ready = self.folder / "mounted"
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        holder = self.start(*unshare, "catatonit", "--", "sh", "-ec", PRIVATE_MOUNTS, ready)
        eventually("mounts", ready.exists)
        first = Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().strip()
        self.inside = ["nsenter", "--target", first, "--user", "--net", "--mount", "--pid"]

        ranges = {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}
        bridge = {"type": "bridge", "bridge": "cni0", "isGateway": True, "ipam": ranges}
        self.write("cni/pods.conf", {"cniVersion": "0.4.0", "name": "pods", **bridge})
        config = CONTAINERD_CONFIG.format(folder=self.folder, pause=PAUSE)
        self.start("containerd", "--config", self.write("containerd.toml", config))
        self.load(images)
        kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": f"unix://{self.folder}/containerd.sock",
            "featureGates": {"KubeletInUserNamespace": True},
            "cgroupDriver": "cgroupfs",
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "evictionHard": {"memory.available": "100Mi"},
            "imageGCHighThresholdPercent": 100,
            "failSwapOn": False,
            "oomScoreAdj": 0,
            "maxOpenFiles": 4096,
            "clusterDNS": [NODE_ADDRESS],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
        }
        own = [self.kubeconfig, "--hostname-override=node"]
        config = self.write("kubelet.json", kubelet)
        self.start("kubelet", *own, f"--config={config}", f"--node-ip={NODE_ADDRESS}")
        untuned = ["max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait"]
        flags = [f"--conntrack-{name}=0" for name in untuned]
        self.start("kube-proxy", *own, *flags, "--oom-score-adj=0", "--masquerade-all")
        corefile = COREFILE.format(address=NODE_ADDRESS, folder=self.folder)
        self.start("coredns", "-conf", self.write("Corefile", corefile))

    def load(self, images):
        context = self.write(
            "pause/Dockerfile", 'FROM scratch\nCOPY catatonit /\nCMD ["/catatonit", "-P"]\n'
        ).parent
        run("cp", "-L", run("sh", "-c", "command -v catatonit").strip(), context)
        run("podman", "build", "--pull-never", "--tag", PAUSE, context)
        ctr = [*self.inside, "ctr", "--address", self.folder / "containerd.sock", "-n", "k8s.io"]
        eventually("containerd", lambda: run(*ctr, "version"))
        archive = self.folder / "image.tar"
        for name, source in {PAUSE: PAUSE, **images}.items():
            run("podman", "save", "--output", archive, source)
            run(*ctr, "images", "import", archive)
            archive.unlink()
            if name != source:
                run(*ctr, "images", "tag", source, name)

    def add_volume(self, name):
        path = self.folder / name
        path.mkdir()
        path.chmod(0o777)
        spec = {
            "capacity": {"storage": "20Gi"},
            "accessModes": ["ReadWriteOnce"],
            "hostPath": {"path": str(path)},
        }
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}}
        self.kubectl("create", "--filename=-", input=json.dumps(volume | {"spec": spec}))
