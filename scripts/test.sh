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
"") ;;
--gpu) [ "$platform" != sim ] || die "no GPU found: neither /dev/kfd nor /dev/nvidia0 offers one." ;;
*) die "usage: $0 [--gpu]" ;;
esac

ensure_build_tools
ensure_venv test
if [ -z "${1:-}" ]; then
    ensure_library gtest/gtest.h libgtest-dev
    # The tests that compare counts with Valgrind's are skipped without it.
    if can_install; then apt_install valgrind binutils; fi
    build sim -DHIPGAUGE_TESTS=ON
    ctest --test-dir build/sim --output-on-failure --no-tests=error --parallel "$(nproc)" | grep -vE 'Start +[0-9]+:|Passed'
    .venv/bin/pytest -q -rs -n auto --maxprocesses 8 --dist worksteal tests/python
fi
if [ "$platform" = sim ]; then
    say "No GPU found, so the GPU tests are left out."
else
    build "$platform"
    export HIPGAUGE_GPU_BENCH=$root/build/$platform/hipgauge-bench
    # One at a time, since they time the GPU.
    .venv/bin/pytest -q -rs tests/gpu
fi
