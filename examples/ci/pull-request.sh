#!/bin/bash
# Gates the checked-out change against its merge base. Both are measured here in turns, so it needs no baseline.
#
# usage: HIPGAUGE_BUILD=COMMAND HIPGAUGE_LIBDIR=FOLDER pull-request.sh TARGET REPORT [option of `hipgauge ab`]...
#   TARGET  the branch that the change is for, such as origin/main
#   REPORT  its suffix sets the format: .md (which fits a comment), .xml (JUnit), .txt
# runtime.sh explains the variables. With HIPGAUGE_PRESET in their place, the repository is hipgauge itself.
#
# Exits as `hipgauge ab` does, and 2 if a side does not build.
set -uo pipefail
here=$(dirname "$0")
# shellcheck source=examples/ci/runtime.sh
source "$here/runtime.sh"

[ $# -ge 2 ] || fail "usage: $0 TARGET REPORT [option of hipgauge ab]..."
target=$1 report=$2
shift 2
rm -f "$report"

scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT

if [ -z "${HIPGAUGE_BUILD:-}" ] && [ -n "${HIPGAUGE_PRESET:-}" ]; then
    build=$here/build.sh top=.
else
    require_runtime_settings 2
    build=build_runtime top=$(git rev-parse --show-toplevel)
fi

base=$(git merge-base "$target" HEAD) || fail "no merge base with $target: fetch the whole history"
check_out "$base" "$scratch/source" || fail "cannot check out $base"
old=$("$build" "$scratch/source") || fail "the merge base does not build"
new=$("$build" "$top") || fail "the change does not build"

if [ "$build" = build_runtime ]; then
    compare_builds "$scratch" base "$old" change "$new" --output "$report" "$@"
else
    hipgauge ab -o "$scratch/runs" --setup base "$old" --setup change "$new" --allow-same --output "$report" "$@"
fi
