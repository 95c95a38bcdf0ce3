#!/usr/bin/env bash
# Sets up what is missing, builds for the GPU that is present, measures the quick suite, and judges it.
# Exits as `hipgauge check` does.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

platform=$(gpu_platform)
if [ "$platform" = sim ]; then
    say "No GPU found. Using the simulated runtime, on a virtual clock: its figures say nothing about any GPU."
    export HIPGAUGE_SIM_CLOCK=virtual
fi
ensure_build_tools
ensure_venv ""
build "$platform"

hipgauge=.venv/bin/hipgauge
work=build/$platform/quickstart
measure=(run --platform "$platform" --suite quick)
rm -rf "$work"

say "Measuring"
"$hipgauge" "${measure[@]}" -o "$work/first"
# A report names its baseline, if one fits.
report=$("$hipgauge" check "$work/first" --format json 2>/dev/null) || true
if grep -q '^  "baseline":' <<<"$report"; then
    exec "$hipgauge" check "$work/first"
fi

say "No baseline fits this device. Learning a provisional one, and checking a second run against it."
"$hipgauge" baseline "$work/first" -o "$work/baseline.json" >&2
exec "$hipgauge" "${measure[@]}" -o "$work/second" --check --baseline "$work/baseline.json"
