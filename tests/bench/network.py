"""Network namespaces that are joined by a switch with a rate and a delay for each link."""

import fcntl
import heapq
import os
import select
import struct
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

MTU = 9000
# What the switch holds for one port. It drops what does not fit.
PORT_BUFFER_BYTES = 1 << 20
# From linux/if_tun.h: TUNSETIFF, and IFF_TUN | IFF_NO_PI.
SET_INTERFACE, PLAIN_IP_PACKETS = 0x400454CA, 0x1001


@dataclass
class Host:
    """One namespace."""

    address: str
    # The words that run a command in it.
    inside: list[str]
    # The switch's end of its link.
    port: int
    # The bytes that it has sent and received.
    sent: int = 0
    received: int = 0
    # When the switch will have passed on all that it holds for it.
    busy_until: float = 0


def forward(hosts: list[Host], bytes_per_s: float, delay_s: float, stop: threading.Event) -> None:
    """Passes packets on by the last byte of their IPv4 destination, until `stop` is set."""
    by_port = {host.port: host for host in hosts}
    under_way: list[tuple[float, int, bytes]] = []
    while not stop.is_set():
        while under_way and under_way[0][0] <= time.monotonic():
            os.write(*heapq.heappop(under_way)[1:])
        timeout = max(0.0, under_way[0][0] - time.monotonic()) if under_way else 0.1
        for port in select.select(list(by_port), [], [], timeout)[0]:
            packet, now = os.read(port, MTU), time.monotonic()
            if packet[0] >> 4 != 4 or not 1 <= packet[19] <= len(hosts):
                continue
            to = hosts[packet[19] - 1]
            by_port[port].sent += len(packet)
            if (to.busy_until - now) * bytes_per_s < PORT_BUFFER_BYTES:
                to.received += len(packet)
                to.busy_until = max(to.busy_until, now) + len(packet) / bytes_per_s
                heapq.heappush(under_way, (to.busy_until + delay_s, to.port, packet))


def make_host(number: int, bytes_per_s: float, stack: ExitStack) -> Host:
    """Makes a namespace whose only link sends at `bytes_per_s`."""
    holder = stack.enter_context(
        subprocess.Popen(["unshare", "--net", "--mount", "sleep", "infinity"])
    )
    stack.callback(holder.kill)
    while Path(f"/proc/{holder.pid}/comm").read_text() != "sleep\n":
        time.sleep(0.01)
    port = os.open("/dev/net/tun", os.O_RDWR)
    stack.callback(os.close, port)
    fcntl.ioctl(port, SET_INTERFACE, struct.pack("16sH22x", b"tun0", PLAIN_IP_PACKETS))
    subprocess.run(["ip", "link", "set", "dev", "tun0", "netns", str(holder.pid)], check=True)
    host = Host(
        f"10.0.0.{number}", ["nsenter", f"--target={holder.pid}", "--net", "--mount", "--wd"], port
    )
    rate = f"rate {8 * bytes_per_s:.0f} burst {2 * MTU} limit {16 << 20}"
    for command in (
        # UCX looks for its interfaces there.
        "mount -t sysfs sysfs /sys",
        "ip link set dev lo up",
        f"ip link set dev tun0 mtu {MTU} up",
        f"ip address add {host.address}/24 dev tun0",
        f"tc qdisc add dev tun0 root tbf {rate}",
    ):
        subprocess.run([*host.inside, *command.split()], check=True)
    return host


@contextmanager
def network(count: int, bytes_per_s: float, delay_s: float) -> Iterator[list[Host]]:
    """Yields `count` hosts. The caller must be root in a network namespace of its own."""
    with ExitStack() as stack:
        hosts = [make_host(number + 1, bytes_per_s, stack) for number in range(count)]
        stop = threading.Event()
        switch = threading.Thread(target=forward, args=(hosts, bytes_per_s, delay_s, stop))
        switch.start()
        stack.callback(switch.join)
        stack.callback(stop.set)
        yield hosts
