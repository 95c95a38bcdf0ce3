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
# shellcheck source=examples/ci/runtime.sh
source "$(dirname "$0")/runtime.sh"

[ $# -ge 3 ] || fail "usage: $0 HISTORY REPORT SITE [option of hipgauge run]..."
history=$1 report=$2 site=$3
shift 3
[ "$(realpath -m -- "$history")" != "$(realpath -m -- "$report")" ] || fail "HISTORY and REPORT are the same file"
unwritten_report=$report
baseline=(${HIPGAUGE_BASELINE:+--baseline "$HIPGAUGE_BASELINE"})
policy=(${HIPGAUGE_POLICY:+--policy "$HIPGAUGE_POLICY"})
tags=()
commit=$(git rev-parse --short HEAD 2>/dev/null) && tags=(--tag "commit=$commit")
# The dashboard links each commit. Unlike the address of git's remote, these hold no token.
repository=${CI_PROJECT_URL:-${GITHUB_REPOSITORY:+${GITHUB_SERVER_URL:-https://github.com}/$GITHUB_REPOSITORY}}
tags+=(${repository:+--tag "repository=$repository"})

runtime=()
if [ -n "${HIPGAUGE_BUILD:-}${HIPGAUGE_LIBDIR:-}" ]; then
    require_runtime_settings 2
    libraries=$(build_runtime "$(git rev-parse --show-toplevel 2>/dev/null || pwd)") || fail "the runtime does not build"
    export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    runtime=(--expect-runtime "$libraries")
fi

folder=$(mktemp -d) || fail "cannot make a temporary folder"
run=$folder/nightly

unwritten_report=
hipgauge run -o "$run" --check "${runtime[@]}" "${baseline[@]}" "${policy[@]}" --output "$report" "$@"
gate=$?

stored=0 since=()
if [ -n "$(find "$folder" -type f -print -quit)" ]; then
    added=$(hipgauge history add "$run" --db "$history" "${tags[@]}" --verdict $((gate > 1 ? 3 : gate)))
    stored=$?
    echo "$added"
    if [[ -n ${HIPGAUGE_ONLY_NEW:-} && $added =~ added\ as\ run\ ([0-9]+) ]] && ((BASH_REMATCH[1] > 1)); then
        since=(--since $((BASH_REMATCH[1] - 1)))
    fi
fi
if ((stored == 0)); then
    scratch=$folder # the history has the run's files and logs: `hipgauge history export` brings them back
else
    echo "The run, or a part of it, is not in the history. It is kept in $run" >&2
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
# A history that is merely too short for a verdict takes nothing from the gate's.
if ((trend == 3)); then
    doubts=$(hipgauge trend --db "$history" "${policy[@]}" --format json | sed -n '/^  "doubts": \[$/,/^  \]/{/^    /p}')
    [ -z "$doubts" ] || grep -qv "too early to tell" <<<"$doubts" || trend=0
fi

((gate == 1 || trend == 1)) && exit 1
exit $((gate ? gate : stored ? stored : trend))
