#!/bin/bash
# Builds hipgauge-bench in a source tree, and prints its path.
#
# usage: HIPGAUGE_PRESET=amd|nvidia|sim build.sh [SOURCE]
set -euo pipefail

preset=${HIPGAUGE_PRESET:?set it to amd, nvidia or sim}
cd "${1:-.}"
cmake --preset "$preset" >&2
cmake --build --preset "$preset" --parallel "$(nproc)" >&2
echo "$PWD/build/$preset/hipgauge-bench"
