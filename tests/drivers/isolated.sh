#!/usr/bin/env bash
# Usage: isolated.sh COMMAND...
# Runs the command in a network namespace that has only `lo`. DDS discovers its peers by multicast,
# so on any real network a test could command a real robot.
set -euo pipefail

# Root keeps its own user namespace, and with it the right to real-time priority.
flags=(--net)
[[ $EUID == 0 ]] || flags+=(--map-root-user)
exec unshare "${flags[@]}" \
  sh -ec 'ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo; exec "$@"' sh "$@"
