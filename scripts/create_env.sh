#!/usr/bin/env bash
# Usage: create_env.sh ENVIRONMENT.yml PREFIX
# Creates the conda environment at PREFIX unless it is already whole. Needs no root.
set -euo pipefail

spec=$1
prefix=$2
cache=$(dirname "$prefix")

readonly micromamba_version=2.9.0-0
micromamba_url=${LANDFALL_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_version/micromamba-linux-64}
micromamba_sha256=${LANDFALL_MICROMAMBA_SHA256:-366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3}

fail() {
  echo "error: $*" >&2
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document "$2" "$1"
  else
    fail "install micromamba, mamba or conda, or else curl or wget to download micromamba with"
  fi
}

# Prints the path of a package manager, downloading micromamba if PATH has none.
find_manager() {
  local name
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  local binary=$cache/micromamba-$micromamba_version
  if [[ ! -x $binary ]]; then
    echo "Downloading micromamba $micromamba_version" >&2
    download "$micromamba_url" "$binary.part" || fail "cannot download $micromamba_url"
    local found
    found=$(sha256sum "$binary.part")
    if [[ ${found%% *} != "$micromamba_sha256" ]]; then
      rm -f "$binary.part"
      fail "$micromamba_url has the checksum ${found%% *}, not $micromamba_sha256"
    fi
    chmod +x "$binary.part"
    mv "$binary.part" "$binary"
  fi
  echo "$binary"
}

[[ -e $prefix/.complete ]] && exit 0
[[ $(uname -sm) == "Linux x86_64" ]] || fail "the pinned environment is for Linux on x86-64"
mkdir -p "$cache"
manager=$(find_manager)

# An interrupted attempt leaves a partial environment, which the managers refuse to reuse.
[[ -d $prefix/conda-meta ]] && rm -rf "$prefix"

echo "Creating the environment of $spec in $prefix" >&2
if [[ $(basename "$manager") == micromamba* ]]; then
  # Its --quiet would hide the reason for a failure too.
  log=$("$manager" create --yes --prefix "$prefix" --file "$spec" 2>&1) || {
    status=$?
    echo "$log" >&2
    exit $status
  }
else
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$manager" env create --quiet --prefix "$prefix" --file "$spec"
fi
touch "$prefix/.complete"
