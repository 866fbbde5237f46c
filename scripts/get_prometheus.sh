#!/usr/bin/env bash
# Usage: get_prometheus.sh FOLDER
# Unpacks Debian's prometheus and promtool into FOLDER/usr/bin, unless PATH has them. conda-forge has
# no promtool. It needs no root, and installs no service.
set -euo pipefail

folder=$1
command -v prometheus >/dev/null && command -v promtool >/dev/null && exit 0
[[ -x $folder/usr/bin/promtool ]] && exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial
apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
# A source that has nothing to do with this may be out of reach.
"${apt[@]}" update || true
"${apt[@]}" download prometheus
# From Debian 13 on, promtool is a package of its own.
"${apt[@]}" download promtool 2>/dev/null || true
for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
rm -rf "$folder"
mv unpacked "$folder"
