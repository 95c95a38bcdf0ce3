#!/bin/bash
# Measures, gates against a pinned baseline, adds the run to the history, and writes the dashboard.
# A red or broken night is stored and published too.
#
# usage: nightly.sh HISTORY REPORT SITE [option of `hipgauge run`]...
#   HISTORY  an SQLite file that outlives the job
#   REPORT   for the gate's report. Its suffix sets the format: .md, .xml (JUnit), .txt
#   SITE     a folder for index.html
# With HIPGAUGE_BUILD and HIPGAUGE_LIBDIR (see runtime.sh), it builds the checkout's runtime and measures that.
# Without them it measures the installed one.
# Optional: HIPGAUGE_BASELINE, a baseline or a folder of them (default: baselines), and HIPGAUGE_POLICY.
# With HIPGAUGE_ONLY_NEW=1, a slowdown in the history fails only the night on which it first shows.
#
# Exits 1 if the gate is red or a slowdown in the history is still open, else as the first step that failed.
# Until the device has a baseline, that is 3. After five or more nights, commit what `hipgauge baseline --db` writes.
set -uo pipefail

[ $# -ge 3 ] || { echo "usage: $0 HISTORY REPORT SITE [option of hipgauge run]..." >&2; exit 2; }
history=$1 report=$2 site=$3
shift 3
baseline=(${HIPGAUGE_BASELINE:+--baseline "$HIPGAUGE_BASELINE"})
policy=(${HIPGAUGE_POLICY:+--policy "$HIPGAUGE_POLICY"})
tags=()
commit=$(git rev-parse --short HEAD 2>/dev/null) && tags=(--tag "commit=$commit")

rm -f "$report" # or last night's report could pass for tonight's

runtime=()
if [ -n "${HIPGAUGE_BUILD:-}${HIPGAUGE_LIBDIR:-}" ]; then
    # shellcheck source=examples/ci/runtime.sh
    source "$(dirname "$0")/runtime.sh"
    require_runtime_settings 2
    libraries=$(build_runtime "$(git rev-parse --show-toplevel 2>/dev/null || pwd)") || fail "the runtime does not build"
    export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    runtime=(--expect-runtime "$libraries")
fi

# The history keeps the run's files: `hipgauge history export` brings them back.
run=$(mktemp -d) || exit 2
trap 'rm -rf "$run"' EXIT

hipgauge run -o "$run" --check "${runtime[@]}" "${baseline[@]}" "${policy[@]}" --output "$report" "$@"
gate=$?

stored=0 since=()
if compgen -G "$run/process-*.json*" >/dev/null || compgen -G "$run/gpu-*/process-*.json*" >/dev/null; then
    added=$(hipgauge history add "$run" --db "$history" "${tags[@]}" --verdict $((gate > 1 ? 3 : gate))) || {
        stored=$?
        trap - EXIT
        echo "The run is not in the history. It is kept in $run" >&2
    }
    echo "$added"
    if [[ -n ${HIPGAUGE_ONLY_NEW:-} && $added =~ added\ as\ run\ ([0-9]+) ]] && ((BASH_REMATCH[1] > 1)); then
        since=(--since $((BASH_REMATCH[1] - 1)))
    fi
fi

# The run's folder goes when this script ends, so a command that names it will not work.
if ((gate == 3 && stored == 0)) && [ -e "$history" ]; then
    printf 'If a baseline is lacking, learn one from the history: hipgauge baseline --db %q\n' "$history" >&2
fi

hipgauge trend --db "$history" "${policy[@]}" --check --output "$site/index.html"
trend=$?
if ((${#since[@]})) && ((trend == 1)); then
    hipgauge trend --db "$history" "${policy[@]}" --check "${since[@]}"
    trend=$?
fi

((gate == 1 || trend == 1)) && exit 1
exit $((gate ? gate : stored ? stored : trend))
