#!/bin/bash
# Gates the checked-out change against its merge base. Both are measured here in turns, so it needs no baseline.
#
# usage: HIPGAUGE_BUILD=COMMAND HIPGAUGE_LIBDIR=FOLDER pull-request.sh TARGET REPORT [option of `hipgauge ab`]...
#   TARGET  the branch that the change is for, such as origin/main
#   REPORT  its suffix sets the format: .md (which fits a comment), .xml (JUnit), .txt
# runtime.sh explains the variables. The runs go to a new folder in ./hipgauge-runs, where the report's commands find them.
#
# Exits as `hipgauge ab` does, and 2 if a side does not build.
set -uo pipefail
# shellcheck source=examples/ci/runtime.sh
source "$(dirname "$0")/runtime.sh"

[ $# -ge 2 ] || fail "usage: $0 TARGET REPORT [option of hipgauge ab]..."
target=$1 report=$2
shift 2
unwritten_report=$report
require_runtime_settings 2

scratch=$(mktemp -d) || fail "cannot make a temporary folder"
base=$(git merge-base "$target" HEAD) || fail "no merge base with $target: fetch the complete history"
check_out "$base" "$scratch/source" || fail "cannot check out $base"
old=$(build_runtime "$scratch/source") || fail "the merge base does not build"
new=$(build_runtime "$(git rev-parse --show-toplevel)") || fail "the change does not build"

mkdir -p hipgauge-runs || fail "cannot make the folder hipgauge-runs"
[ -e hipgauge-runs/.gitignore ] || echo '*' >hipgauge-runs/.gitignore
runs=$(mktemp -d "hipgauge-runs/$(git rev-parse --short HEAD)-XXXX") || fail "cannot write to hipgauge-runs"
link_builds base "$old" change "$new" || fail "cannot write to $scratch"

# --builds checks that each side loaded its own library. A change that leaves it as it was is no mistake here.
unwritten_report=
hipgauge ab --builds "$scratch/base" "$scratch/change" -o "$runs" --allow-same --output "$report" "$@"
