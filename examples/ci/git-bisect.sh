#!/bin/bash
# For `git bisect run`: builds the checked-out commit, and compares it with a good one.
#
# usage: HIPGAUGE_BUILD=COMMAND HIPGAUGE_LIBDIR=FOLDER git bisect run git-bisect.sh GOOD [option of `hipgauge ab`]...
#   GOOD  the hash or tag of a commit from before the slowdown. Its build, and each step's runs, stay in .git/hipgauge-bisect.
# runtime.sh explains the variables. Give --filter, or any other slowdown on the way is blamed instead:
#   export HIPGAUGE_BUILD='cmake -B build && cmake --build build -j' HIPGAUGE_LIBDIR=build/hipamd/lib
#   git bisect start HEAD rocm-6.4.3
#   git bisect run /path/to/examples/ci/git-bisect.sh rocm-6.4.3 --filter '^stream/create' --time 30s
#
# Exits 0 for good, 1 for bad, 125 (skip) if the commit does not build, load or run, and 128 (stop) on bad usage
# or if the good commit does not load.
set -uo pipefail
# shellcheck source=examples/ci/runtime.sh
source "$(dirname "$0")/runtime.sh"
skip=125 stop=128

[ $# -ge 1 ] || fail "usage: git bisect run $0 GOOD [option of hipgauge ab]..." $stop
require_runtime_settings $stop
[[ $1 != HEAD* && $1 != @* ]] || fail "$1 moves with each step: name the good commit by its hash" $stop
good=$(git rev-parse --verify --quiet "$1^{commit}") || fail "$1 is no commit" $stop
shift

kept=$(git rev-parse --absolute-git-dir)/hipgauge-bisect/$good-$(cksum <<<"$HIPGAUGE_BUILD $HIPGAUGE_LIBDIR" | cut -d' ' -f1)
if [ ! -e "$kept/built" ]; then
    rm -rf "$kept"
    check_out "$good" "$kept/source" || fail "cannot check out $good" $stop
    build_runtime "$kept/source" >/dev/null || fail "the good commit does not build" $stop
    touch "$kept/built"
fi
new=$(build_runtime "$(git rev-parse --show-toplevel)") || fail "this commit does not build" $skip

scratch=$(mktemp -d) || exit $stop
commit=$(git rev-parse --short HEAD)
link_builds good "$kept/source/$HIPGAUGE_LIBDIR" "$commit" "$new" || exit $stop
runs=$(mktemp -d "$(dirname "$kept")/runs-$commit-XXXX") || exit $stop
hipgauge ab --builds "$scratch/good" "$scratch/$commit" -o "$runs" --allow-same "$@" 2>&1 | tee "$scratch/log"
code=${PIPESTATUS[0]}
# Without the good side there is no answer for any commit.
grep -q "^hipgauge: set-up good:" "$scratch/log" && exit $stop
case $code in
0) exit 0 ;;
1) exit 1 ;;
3) exit $skip ;;
*) exit $stop ;;
esac
