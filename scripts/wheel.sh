#!/usr/bin/env bash
# Builds the wheel into dist/. It serves any x86-64 Linux with glibc 2.28 or later, which auditwheel checks.
# Needs Debian, and micromamba, mamba or conda.
#
#   wheel.sh               with every platform
#   wheel.sh PLATFORM...   with only these
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

[ $# != 0 ] || set -- amd nvidia sim
ensure_build_tools
ensure_venv wheel
scripts/toolchain.sh portable
scripts/toolchain.sh bundle
for platform; do
    case $platform in
    amd) scripts/toolchain.sh headers sid ;;
    nvidia) scripts/toolchain.sh nvidia ;;
    sim) ;;
    *) die "usage: $0 [amd] [nvidia] [sim]" ;;
    esac
done

say "Building the wheel for $* (a few minutes the first time)"
export PATH=$root/.venv/bin:$PATH HIPGAUGE_TOOLCHAIN=$toolchain
rm -f build/portable/*.whl
pip wheel -q --disable-pip-version-check --no-deps --no-build-isolation -w build/portable . -C build-dir=build/portable \
    -C cmake.define.HIPGAUGE_PORTABLE=ON -C "cmake.define.HIPGAUGE_PLATFORMS=$(tr ' ' ';' <<<"$*")"
# The runtimes are the user's own, since they are what is measured.
auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --exclude 'libamdhip64.so*' --exclude 'libcudart.so*' \
    -w dist build/portable/*.whl
