#!/usr/bin/env bash
# Unpacks a toolchain below build/toolchain (or $HIPGAUGE_TOOLCHAIN). Needs no root, and changes nothing on the system.
#
#   toolchain.sh nvidia          HIP 5.7's headers from Debian 13, and the CUDA 12.9 that matches them
#   toolchain.sh libraries       current Google Benchmark, fmt, nlohmann-json and GoogleTest from conda-forge
#   toolchain.sh headers SUITE   HIP's headers from a Debian suite, for example sid
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

debian_hip_headers() {
    local suite=$1 target=$toolchain/hip-$1 mirror scratch
    [ -d "$target" ] && return
    [ -r /usr/share/keyrings/debian-archive-keyring.gpg ] ||
        die "HIP's headers are taken from Debian, and this is not Debian. See docs/building.md."
    say "Unpacking HIP's headers from Debian $suite into $target"
    # shellcheck disable=SC2016 # apt expands the field
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | sed -n 1p)
    scratch=$(mktemp -d "$toolchain/apt.XXXXXX")
    mkdir -p "$scratch/lists/partial"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$scratch/sources.list"
    local private=(-qq "-oDir::Etc::SourceList=$scratch/sources.list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$scratch/lists" -oDir::State::status=/dev/null "-oDir::Cache=$scratch" "-oAPT::Sandbox::User=$(id -un)")
    (cd "$scratch" && apt-get "${private[@]}" update && apt-get "${private[@]}" download libamdhip64-dev)
    dpkg -x "$scratch"/libamdhip64-dev_*.deb "$scratch/unpacked"
    mv "$scratch/unpacked/usr" "$target"
    rm -rf "$scratch"
}

mkdir -p "$toolchain"
case ${1:-} in
nvidia)
    debian_hip_headers trixie
    conda_prefix cuda cuda-version=12.9 cuda-nvcc-impl=12.9.86 cuda-cudart-dev=12.9.79 \
        cuda-cudart-static=12.9.79 cuda-profiler-api
    ;;
libraries) conda_prefix libraries benchmark=1.9.5 fmt nlohmann_json gtest gmock ;;
headers) debian_hip_headers "${2:?name a Debian suite}" ;;
*) die "usage: $0 nvidia | libraries | headers SUITE" ;;
esac
