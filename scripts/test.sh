#!/usr/bin/env bash
# Sets up what is missing, builds, and runs every test. The GPU tests are added where there is a GPU.
#
#   test.sh          all tests
#   test.sh --gpu    the GPU tests alone
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

platform=$(gpu_platform)
case ${1:-} in
"") tests=(tests/python) ;;
--gpu)
    [ "$platform" != sim ] || die "no GPU found: neither /dev/kfd nor /dev/nvidia0 offers one."
    tests=()
    ;;
*) die "usage: $0 [--gpu]" ;;
esac

ensure_build_tools
ensure_venv test
if [ ${#tests[@]} != 0 ]; then
    ensure_library gtest/gtest.h libgtest-dev
    build sim -DHIPGAUGE_TESTS=ON
    ctest --test-dir build/sim --output-on-failure --no-tests=error --parallel "$(nproc)" | grep -vE 'Start +[0-9]+:|Passed'
fi
if [ "$platform" = sim ]; then
    say "No GPU found, so the GPU tests are left out."
else
    build "$platform"
    export HIPGAUGE_GPU_BENCH=$root/build/$platform/hipgauge-bench
    tests+=(tests/gpu)
fi
.venv/bin/pytest -q -rs "${tests[@]}"
