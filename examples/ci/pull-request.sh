#!/bin/bash
# Gates the checked-out change against its merge base. Both are measured here in turns, so it needs no baseline.
#
# usage: HIPGAUGE_PRESET=amd|nvidia|sim pull-request.sh TARGET REPORT [option of `hipgauge ab`]...
#   TARGET  the branch that the change is for, such as origin/main
#   REPORT  its suffix sets the format: .md, .xml (JUnit), .txt
#
# Exits as `hipgauge ab` does, and 2 if a side does not build.
set -uo pipefail

[ $# -ge 2 ] || { echo "usage: $0 TARGET REPORT [option of hipgauge ab]..." >&2; exit 2; }
target=$1 report=$2
shift 2
build=$(dirname "$0")/build.sh

fail() {
    echo "error: $*" >&2
    exit 2
}

scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
rm -f "$report"

base=$(git merge-base "$target" HEAD) || fail "no merge base with $target: fetch the whole history"
git archive --prefix=base/ "$base" | tar -x -C "$scratch" || fail "cannot unpack $base"
old=$("$build" "$scratch/base") || fail "the merge base does not build"
new=$("$build" .) || fail "the change does not build"

# A change that leaves the executable as it was is no mistake here.
hipgauge ab -o "$scratch/runs" --setup base "$old" --setup change "$new" --allow-same --output "$report" "$@"
